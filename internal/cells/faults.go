package cells

import "errors"

// WithFault adds an error to a block's Faults, which may be nil.
func WithFault(faults map[int]string, line int, err error) map[int]string {
	if faults == nil {
		faults = map[int]string{}
	}
	faults[line] = err.Error()
	return faults
}

// Fault returns why a row could not be read, or nil.
func (g *Grid) Fault(row int) error {
	if b, r := g.Locate(row); b.Faults[b.Line(r)] != "" {
		return errors.New(b.Faults[b.Line(r)])
	}
	return nil
}

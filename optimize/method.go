package optimize

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/kernel"
)

// An Optimizer is one run of an algorithm. A [Search] drives it, and does what
// all algorithms share: checking settings, tracking the best candidate, saving.
type Optimizer interface {
	// Ask makes candidate i of this generation, finite and within the bounds.
	// It is called once a generation for each i, in any order and concurrently,
	// so its random numbers must depend on the seed, the generation and i alone.
	// The slice must stay unchanged until Tell.
	Ask(i int) []float32

	// Tell ends the generation with each candidate's loss. A loss that was not
	// finite arrives as +Inf. Tell must not keep the slice.
	Tell(losses []float64)

	// State lists everything that changes during a run, as slices of fixed-size
	// numbers and pointers to such numbers (int64, not int). Between generations
	// a Search saves them, or overwrites those of a new Optimizer to resume.
	State() []any
}

// A Converger is an Optimizer that can tell when more generations would gain
// nothing. Its driver may go on all the same.
type Converger interface {
	Converged() bool
}

func hasConverged(o Optimizer) bool {
	c, ok := o.(Converger)
	return ok && c.Converged()
}

// A Method describes an algorithm and makes its Optimizers.
type Method struct {
	Name    string // as in --method and study files
	Summary string // one line of help

	Population    int // the default number of candidates in a generation
	MinPopulation int // the fewest that work

	// Local marks a method that moves one distribution instead of scattering a
	// population, and so gains from a well-scaled [Problem.Start].
	Local bool

	Settings []Setting

	// Defaults, if not nil, gives the defaults that depend on the problem. width is
	// that of the bounds which the run is scaled to (see [Minimize]), or else 0.
	Defaults func(dimension int, width float64) Defaults

	// Vectors counts the candidate-sized vectors that New will allocate.
	// If it is nil, two per candidate are assumed.
	Vectors func(Problem) int

	// New starts a run. Its Problem is resolved: see [Method.Resolve].
	New func(Problem) (Optimizer, error)
}

// Defaults take the place of a Method's own, except where they are zero or absent.
type Defaults struct {
	Population  int
	Evaluations int64 // the budget of [Minimize]
	Settings    map[string]float64
}

// A Setting is a number that tunes a Method.
type Setting struct {
	Name, Help string
	Default    float64
	Min, Max   float64 // inclusive; both zero allows any finite value
	Whole      bool    // only whole numbers
}

// Resolve checks p and returns it with the population, the bounds, the runner
// and every setting filled in. It allocates nothing large.
func (m Method) Resolve(p Problem) (Problem, error) {
	if m.New == nil {
		return p, errors.New("the method has no New function")
	}
	p, err := p.withDefaults()
	if err != nil {
		return p, err
	}
	defaults := m.defaults(p)
	p.Population = cmp.Or(p.Population, defaults.Population, m.Population)
	if least := max(m.MinPopulation, 1); p.Population < least {
		return p, fmt.Errorf("%s needs a population of at least %d, not %d", m.Name, least, p.Population)
	}
	p.Settings, err = m.resolveSettings(p.Settings, defaults.Settings)
	return p, err
}

func (m Method) defaults(p Problem) Defaults {
	if m.Defaults == nil {
		return Defaults{}
	}
	return m.Defaults(p.Dimension, p.scale())
}

// Memory estimates the bytes that a Search holds for the resolved problem p.
func (m Method) Memory(p Problem) int64 {
	const perCandidate = 128 // losses, ranks and slice headers
	vectors := 2 * float64(p.Population)
	if m.Vectors != nil {
		// The cap keeps the method's integer arithmetic from overflowing.
		capped := p
		capped.Population = min(p.Population, math.MaxInt/16)
		vectors = float64(m.Vectors(capped))
	}
	if p.Bounds != nil {
		vectors += float64(p.Population)
	}
	bytes := (vectors+1)*4*float64(paddedLength(min(p.Dimension, math.MaxInt/16))) + perCandidate*float64(p.Population)
	return int64(min(bytes, 1<<62))
}

func (m Method) resolveSettings(given, defaults map[string]float64) (map[string]float64, error) {
	values := make(map[string]float64, len(m.Settings))
	names := make([]string, len(m.Settings))
	for i, s := range m.Settings {
		value, ok := given[s.Name]
		if !ok {
			value = s.fallback(defaults)
		}
		if err := s.Check(value); err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
		values[s.Name], names[i] = value, s.Name
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, known := values[name]; !known {
			return nil, fmt.Errorf("%s has no setting %q (its settings: %s)", m.Name, name, strings.Join(names, ", "))
		}
	}
	return values, nil
}

// fallback is the setting's value among defaults, within its range, or else its own default.
func (s Setting) fallback(defaults map[string]float64) float64 {
	value, ok := defaults[s.Name]
	switch {
	case !ok:
		return s.Default
	case s.hasRange():
		return max(s.Min, min(value, s.Max))
	}
	return value
}

func (s Setting) hasRange() bool { return s.Min != 0 || s.Max != 0 }

// Check reports whether the setting can take value.
func (s Setting) Check(value float64) error {
	switch {
	case !kernel.Finite(value):
		return fmt.Errorf("%s must be a finite number, not %v", s.Name, value)
	case s.Whole && value != math.Trunc(value):
		return fmt.Errorf("%s must be a whole number, not %v", s.Name, value)
	case s.hasRange() && (value < s.Min || value > s.Max):
		return fmt.Errorf("%s must be between %v and %v, not %v", s.Name, s.Min, s.Max, value)
	}
	return nil
}

package atomicfile

import (
	"fmt"
	"io"
	"os"
	"regexp"
)

// A Kind is a sort of file that evoae writes.
type Kind struct {
	// Name completes "it is not", such as "an evoae model".
	Name string
	// Matches reports whether a file's content is of this kind.
	Matches func(content io.Reader) bool
}

// Check refuses a path that holds anything but a file of this kind. Nothing is lost
// where the path is new, empty or a device.
func (k Kind) Check(path string) error {
	to, err := resolve(path)
	if err != nil || to.old == nil || to.old.Size() == 0 {
		return nil // Writing reports what else is wrong with the path.
	}
	file, err := os.Open(to.path)
	if err != nil {
		return writeError(path, err)
	}
	defer func() { _ = file.Close() }() // It is only read.
	if !k.Matches(file) {
		return writeError(path, fmt.Errorf("it exists and is not %s; choose another name, or remove it first", k.Name))
	}
	return nil
}

// StartingWith returns the kind of files whose first kilobyte starts with a regular expression.
func StartingWith(name, pattern string) Kind {
	return Kind{name, func(content io.Reader) bool {
		head, _ := io.ReadAll(io.LimitReader(content, 1024))
		return regexp.MustCompile("(?s)^" + pattern).Match(head)
	}}
}

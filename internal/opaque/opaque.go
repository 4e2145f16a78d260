// Package opaque lets a public type hold a value that this module's packages
// can reach and its users cannot: the type embeds a Box under an unexported name.
package opaque

// A Box holds a value, and has no exported field or method.
type Box[T any] struct{ value T } //nolint:unused // contents is called through a type parameter.

func (b *Box[T]) contents() *T { return &b.value } //nolint:unused // It is called through a type parameter.

// Open returns the value within a type that embeds a Box.
func Open[T any](box interface{ contents() *T }) *T { return box.contents() }

// New returns a Public, which embeds a Box, that holds value.
func New[Public, T any, Pointer interface {
	*Public
	contents() *T
}](value T) *Public {
	public := new(Public)
	*Pointer(public).contents() = value
	return public
}

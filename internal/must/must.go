// Package must shortens the error handling of tests.
package must

import "testing"

// Get returns a function that gives value, or ends the test if there was an error:
//
//	table := must.Get(dataset.Read(path, options))(t)
func Get[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Have is Get for fixtures and properties, which have no test at hand. It panics.
func Have[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

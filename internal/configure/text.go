package configure

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

func parseInto(v reflect.Value, value any) error {
	source := reflect.ValueOf(value)
	switch {
	case v.Kind() == reflect.Slice:
		if source.Kind() != reflect.Slice {
			words := []string{text(source)}
			// A column's name or a marker such as -200,0 may hold a comma of its own.
			if v.Type() != reflect.TypeFor[[]string]() {
				words = strings.Split(words[0], ",")
			}
			source = reflect.ValueOf(words)
		}
		list := reflect.MakeSlice(v.Type(), source.Len(), source.Len())
		for i := range source.Len() {
			if err := parseInto(list.Index(i), source.Index(i).Interface()); err != nil {
				return err
			}
		}
		v.Set(list)
		return nil
	case source.Kind() == reflect.Slice || source.Kind() == reflect.Map:
		return errors.New("takes one value, not several")
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return parseInto(v.Elem(), value)
	}
	return parseWord(v, strings.TrimSpace(text(source)))
}

func parseWord(v reflect.Value, word string) error {
	switch {
	case v.Kind() == reflect.String:
		v.SetString(word)
	case v.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(word)
		if err != nil {
			return fmt.Errorf("%q is neither true nor false", word)
		}
		v.SetBool(b)
	case v.Type() == reflect.TypeFor[time.Duration]():
		d, err := time.ParseDuration(word)
		if err != nil {
			return fmt.Errorf("%q is not a duration such as 30s or 5m", word)
		}
		v.SetInt(int64(d))
	case v.CanUint():
		n, err := strconv.ParseUint(strings.ReplaceAll(word, "_", ""), 10, 64)
		if err != nil {
			return fmt.Errorf("%q is not a whole number from 0 up", word)
		}
		v.SetUint(n)
	default:
		// Counts go through a float so that 1e6 and 100_000 are read.
		x, err := strconv.ParseFloat(strings.ReplaceAll(word, "_", ""), 64)
		switch {
		case err != nil:
			return fmt.Errorf("%q is not a number", word)
		case v.CanFloat():
			v.SetFloat(x)
		case x != math.Trunc(x):
			return fmt.Errorf("%q is not a whole number", word)
		case math.Abs(x) > 1<<53:
			return fmt.Errorf("%s is too large", word)
		default:
			v.SetInt(int64(x))
		}
	}
	return nil
}

// text writes a value the way that parseInto reads it.
func text(v reflect.Value) string {
	switch v.Kind() {
	case reflect.Invalid:
		return ""
	case reflect.Pointer, reflect.Interface:
		return text(v.Elem())
	case reflect.Slice:
		words := make([]string, v.Len())
		for i := range words {
			words[i] = text(v.Index(i))
		}
		return strings.Join(words, ",")
	}
	return fmt.Sprint(v.Interface())
}

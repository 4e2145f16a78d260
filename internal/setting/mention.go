// Package setting lets a message name a setting without knowing how its reader
// sets one. The library writes `name` or `name=value`, backquotes included, and
// each front end phrases that as a flag or as a key. The mention is part of the
// text, so it survives wrapping, a stored note and the trip from a cluster's worker.
package setting

import (
	"regexp"
	"strings"
)

// A Style writes a setting, whose value may be empty, for one front end.
type Style func(name, value string) string

// Flag is the Style of the command line.
func Flag(name, value string) string {
	switch {
	case value == "":
		return "--" + name
	case value[0] == '-':
		return "--" + name + "=" + value
	}
	return "--" + name + " " + value
}

// Key is the Style of study files.
func Key(name, value string) string {
	name = strings.ReplaceAll(name, "-", "_")
	if value == "" {
		return name
	}
	return name + " = " + value
}

// Messages quote users' text, so the first alternative passes over it.
const quoted = `"(?:[^"\\\n]|\\.)*"`

var mention = regexp.MustCompile(quoted + "|`([a-z][a-z-]*)(?:=((?:" + quoted + "|[^`\"\n])*))?`")

// Phrase rewrites the settings that text mentions.
func Phrase(text string, style Style) string {
	return mention.ReplaceAllStringFunc(text, func(match string) string {
		if parts := mention.FindStringSubmatch(match); parts[1] != "" {
			return style(parts[1], parts[2])
		}
		return match
	})
}

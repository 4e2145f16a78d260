package driver

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// An Identity tells whether two runs are the same.
type Identity struct {
	// Settings holds the resolved settings as text.
	Settings map[string]string `json:"settings"`
	Data     Digests           `json:"data"`
}

// Digests stand for what a run learns from.
type Digests struct {
	Rows       int    `json:"rows"`
	Width      int    `json:"width"`
	Values     string `json:"values"`
	Labels     string `json:"labels"`
	Schema     string `json:"schema"`
	Validation string `json:"validation"`
	From       string `json:"from"`
}

// differences names what has changed since then.
func (now Identity) differences(then Identity) (list []string) {
	all := maps.Clone(now.Settings)
	maps.Copy(all, then.Settings)
	names := slices.Sorted(maps.Keys(all))
	if now.Settings["method"] != then.Settings["method"] { // The rest follows from that.
		names = []string{"method"}
	}
	for _, name := range names {
		if was, is := then.Settings[name], now.Settings[name]; was != is {
			list = append(list, fmt.Sprintf("%s was %s and is now %s", name, shown(was), shown(is)))
		}
	}
	if difference := now.Data.difference(then.Data); difference != "" {
		list = append(list, difference)
	}
	return list
}

func shown(value string) string {
	if value == "" {
		return "unset"
	}
	return strconv.Quote(value)
}

func (now Digests) difference(then Digests) string {
	switch {
	case now.Rows != then.Rows || now.Width != then.Width:
		return fmt.Sprintf("the data had %d rows of %d values and now has %d of %d", then.Rows, then.Width, now.Rows, now.Width)
	case now.From != then.From:
		return "the model of `from` differs"
	case now.Values != then.Values:
		return "the data's values differ"
	case now.Labels != then.Labels:
		return "the labels differ"
	case now.Schema != then.Schema:
		return "the data's columns, their scaling or the classes differ"
	case now.Validation != then.Validation:
		return "the validation rows differ"
	}
	return ""
}

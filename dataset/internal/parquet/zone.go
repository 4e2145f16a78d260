package parquet

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no list of zones.

	"github.com/parquet-go/parquet-go"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// Parquet itself says only whether a timestamp is in UTC. The zone's name is in
// the metadata that pandas and Arrow add, under these keys.
const pandasKey, arrowKey = "pandas", "ARROW:schema"

type pandasMetadata struct {
	Index   []any          `json:"index_columns"`
	Levels  []any          `json:"column_indexes"`
	Columns []pandasColumn `json:"columns"`
}

type pandasColumn struct {
	Name       any    `json:"name"`
	Field      string `json:"field_name"`
	PandasType string `json:"pandas_type"`
	NumpyType  string `json:"numpy_type"`
	Metadata   struct {
		Zone string `json:"timezone,omitempty"`
	} `json:"metadata"`
}

// timeZones returns the zone of each column that has one. Metadata that is damaged names none.
func timeZones(file *parquet.File) map[string]string {
	zones := map[string]string{}
	if text, ok := file.Lookup(arrowKey); ok {
		_ = format.Guard(func() error { return addArrowZones(zones, text) })
	} else if text, ok := file.Lookup(pandasKey); ok {
		var metadata pandasMetadata
		_ = json.Unmarshal([]byte(text), &metadata)
		for _, column := range metadata.Columns {
			zones[column.Field] = column.Metadata.Zone
		}
	}
	return zones
}

// locationOf returns the zone of a name such as "Asia/Tokyo" or "+09:00", or UTC if it is unknown.
func locationOf(name string) *time.Location {
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset)
	}
	if zone, err := time.LoadLocation(name); err == nil && zone != time.Local {
		return zone
	}
	return time.UTC
}

// zoneMetadata returns the options that name the columns' zones, if any has one.
func zoneMetadata(names []string, types []cells.Type) []parquet.WriterOption {
	if !slices.ContainsFunc(types, func(t cells.Type) bool { return t.Zone != "" }) {
		return nil
	}
	metadata := pandasMetadata{Index: []any{}, Levels: []any{}}
	for i, t := range types {
		column := pandasColumn{Name: names[i], Field: names[i]}
		column.PandasType, column.NumpyType = pandasType(t)
		column.Metadata.Zone = t.Zone
		metadata.Columns = append(metadata.Columns, column)
	}
	text, _ := json.Marshal(metadata) // strings always encode
	return []parquet.WriterOption{parquet.KeyValueMetadata(pandasKey, string(text)), parquet.KeyValueMetadata(arrowKey, encodeArrowSchema(names, types))}
}

func pandasType(t cells.Type) (name, numpyName string) {
	switch t.Kind {
	case cells.Bool:
		return "bool", "bool"
	case cells.Int, cells.Uint, cells.Float:
		name = map[cells.Kind]string{cells.Int: "int", cells.Uint: "uint", cells.Float: "float"}[t.Kind] + strconv.Itoa(t.Bits)
		return name, name
	case cells.Date:
		return "date", "object"
	case cells.Clock:
		return "time", "object"
	case cells.Timestamp:
		if name = "datetime"; t.Zone != "" {
			name = "datetimetz"
		}
		return name, "datetime64[" + strings.NewReplacer("1", "", "µ", "u").Replace(t.Unit.String()) + "]"
	}
	return "unicode", "object"
}

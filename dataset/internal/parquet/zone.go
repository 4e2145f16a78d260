package parquet

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"

	"github.com/parquet-go/parquet-go"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// Parquet itself says only whether a timestamp is in UTC. The zone's name is in
// the metadata that pandas and Arrow add.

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
		Zone string `json:"timezone"`
	} `json:"metadata"`
}

// timeZones returns the zone of each column that has one. Metadata that is damaged names none.
func timeZones(file *parquet.File) map[string]string {
	zones := map[string]string{}
	if text, ok := file.Lookup("ARROW:schema"); ok {
		_ = format.Guard(func() error { return addArrowZones(zones, text) })
	} else if text, ok := file.Lookup("pandas"); ok {
		var metadata pandasMetadata
		_ = json.Unmarshal([]byte(text), &metadata)
		for _, column := range metadata.Columns {
			zones[cleanName(column.Field)] = column.Metadata.Zone
		}
	}
	return zones
}

// addArrowZones follows Message.header to Schema.fields, and each Field.type to Timestamp.timezone.
func addArrowZones(zones map[string]string, encoded string) error {
	const prefixBytes, timestamp, longestZone = 8, 10, 64
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return err
	}
	b := flatBuffer(data[prefixBytes:])
	fields := b.follow(b.field(b.follow(b.field(b.follow(0), 2)), 1))
	for i := range min(b.number(fields), cells.MaxColumns) {
		field := b.follow(fields + 4 + 4*i)
		if kind := b.field(field, 2); kind == 0 || b[kind] != timestamp {
			continue
		}
		if zone := b.field(b.follow(b.field(field, 3)), 1); zone != 0 {
			zones[cleanName(b.text(b.field(field, 0), 1024))] = b.text(zone, longestZone)
		}
	}
	return nil
}

// A flatBuffer is data in the FlatBuffers format, addressed by position.
type flatBuffer []byte

func (b flatBuffer) number(at int) int { return int(int32(binary.LittleEndian.Uint32(b[at:]))) }

func (b flatBuffer) follow(at int) int { return at + b.number(at) }

func (b flatBuffer) text(at, longest int) string {
	at = b.follow(at)
	return string(b[at+4:][:min(b.number(at), longest)])
}

// field returns the position of a table's field, or 0 if it is absent.
func (b flatBuffer) field(table, index int) int {
	offsets := b[table-b.number(table):]
	if at := 4 + 2*index; at < int(binary.LittleEndian.Uint16(offsets)) {
		if offset := int(binary.LittleEndian.Uint16(offsets[at:])); offset > 0 {
			return table + offset
		}
	}
	return 0
}

// zoneMetadata returns the option that tells pandas the zones of the columns, or nil if none has one.
func zoneMetadata(names []string, types []cells.Type) []parquet.WriterOption {
	metadata := pandasMetadata{Index: []any{}, Levels: []any{}}
	for i, t := range types {
		if t.Zone != "" {
			unit := t.Unit.String()[1:] // of 1ms, 1µs or 1ns
			if unit == "µs" {
				unit = "us"
			}
			column := pandasColumn{Name: names[i], Field: names[i], PandasType: "datetimetz", NumpyType: "datetime64[" + unit + "]"}
			column.Metadata.Zone = t.Zone
			metadata.Columns = append(metadata.Columns, column)
		}
	}
	if metadata.Columns == nil {
		return nil
	}
	text, _ := json.Marshal(metadata) // strings always encode
	return []parquet.WriterOption{parquet.KeyValueMetadata("pandas", string(text))}
}

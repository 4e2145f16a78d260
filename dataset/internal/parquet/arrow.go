package parquet

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/evoae/evoae/internal/cells"
)

// Arrow keeps its schema in a Parquet file's metadata, as a message in the FlatBuffers
// format. These are the numbers that its Message.fbs and Schema.fbs give to fields and types.
const (
	messageVersion, messageKind, messageHeader                   = 0, 1, 2
	schemaFields                                                 = 1
	fieldName, fieldNullable, fieldKind, fieldType, fieldNesting = 0, 1, 2, 3, 5
	timestampZone                                                = 1

	arrowInt, arrowFloat, arrowString, arrowBool, arrowDate, arrowTime, arrowTimestamp = 2, 3, 5, 6, 8, 9, 10

	arrowVersion5, arrowSchema = 4, 1
	arrowPrefixBytes           = 8 // a mark and the length
)

var arrowUnits = []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

// addArrowZones adds the zone of each timestamp in a schema. It panics on a damaged one.
func addArrowZones(zones map[string]string, encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return err
	}
	data = data[arrowPrefixBytes:]
	offset := func(t flatbuffers.Table, field int) flatbuffers.UOffsetT {
		return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(4 + 2*field)))
	}
	child := func(t flatbuffers.Table, field int) (inner flatbuffers.Table) {
		t.Union(&inner, offset(t, field))
		return inner
	}
	schema := child(flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, messageHeader)
	fields := offset(schema, schemaFields)
	for i := range flatbuffers.UOffsetT(min(schema.VectorLen(fields), cells.MaxColumns)) {
		field := flatbuffers.Table{Bytes: data, Pos: schema.Indirect(schema.Vector(fields) + 4*i)}
		if field.GetByte(field.Pos+offset(field, fieldKind)) != arrowTimestamp {
			continue
		}
		if t := child(field, fieldType); offset(t, timestampZone) != 0 {
			zones[field.String(field.Pos+offset(field, fieldName))] = t.String(t.Pos + offset(t, timestampZone))
		}
	}
	return nil
}

func encodeArrowSchema(names []string, types []cells.Type) string {
	b := flatbuffers.NewBuilder(0)
	b.StartVector(4, 0, 4)
	none, fields := b.EndVector(0), make([]flatbuffers.UOffsetT, len(names))
	for i := range names {
		name := b.CreateString(names[i])
		kind, t := addArrowType(b, types[i])
		b.StartObject(fieldNesting + 1)
		b.PrependUOffsetTSlot(fieldName, name, 0)
		b.PrependBoolSlot(fieldNullable, true, false)
		b.PrependByteSlot(fieldKind, kind, 0)
		b.PrependUOffsetTSlot(fieldType, t, 0)
		b.PrependUOffsetTSlot(fieldNesting, none, 0)
		fields[i] = b.EndObject()
	}
	list := b.CreateVectorOfTables(fields)
	b.StartObject(schemaFields + 1)
	b.PrependUOffsetTSlot(schemaFields, list, 0)
	schema := b.EndObject()
	b.StartObject(messageHeader + 1)
	b.PrependInt16Slot(messageVersion, arrowVersion5, 0)
	b.PrependByteSlot(messageKind, arrowSchema, 0)
	b.PrependUOffsetTSlot(messageHeader, schema, 0)
	b.Finish(b.EndObject())
	message := b.FinishedBytes()
	message = append(message, make([]byte, -len(message)&7)...)
	prefix := binary.LittleEndian.AppendUint32([]byte{0xff, 0xff, 0xff, 0xff}, uint32(len(message)))
	return base64.StdEncoding.EncodeToString(append(prefix, message...))
}

// addArrowType writes a type's one or two fields. A default of -1 has each written whatever its value.
func addArrowType(b *flatbuffers.Builder, t cells.Type) (kind byte, _ flatbuffers.UOffsetT) {
	var zone flatbuffers.UOffsetT
	if t.Zone != "" {
		zone = b.CreateString(t.Zone)
	}
	b.StartObject(2)
	switch unit := int16(slices.Index(arrowUnits, t.Unit)); t.Kind {
	case cells.Bool:
		kind = arrowBool
	case cells.Int, cells.Uint:
		kind = arrowInt
		b.PrependInt32Slot(0, int32(t.Bits), -1)
		b.PrependBoolSlot(1, t.Kind == cells.Int, false)
	case cells.Float:
		kind = arrowFloat
		b.PrependInt16Slot(0, int16(t.Bits/32), -1) // single or double
	case cells.Date:
		kind = arrowDate
		b.PrependInt16Slot(0, 0, -1) // days
	case cells.Clock:
		kind = arrowTime
		if b.PrependInt16Slot(0, unit, -1); t.Unit < time.Millisecond {
			b.PrependInt32Slot(1, 64, -1)
		}
	case cells.Timestamp:
		kind = arrowTimestamp
		b.PrependInt16Slot(0, unit, -1)
		b.PrependUOffsetTSlot(timestampZone, zone, 0)
	default:
		kind = arrowString
	}
	return kind, b.EndObject()
}

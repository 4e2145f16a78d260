package study

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash/maphash"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/study/internal/split"
)

// A partition is one split of one data set.
type partition struct {
	*dataSet
	number                  int // of the split, from 0
	rows                    split.Parts
	train, validation, test *feature.Table
	schema                  *feature.Schema
	checksum                string
}

// newPartition fits the schema on the training rows, as every run does, unless one is given.
func newPartition(set *dataSet, number int, rows split.Parts, schema *feature.Schema) (p *partition, err error) {
	data, test := set.tables[0], set.tables[len(set.tables)-1]
	p = &partition{set, number, rows, data.Select(rows.Train), data.Select(rows.Validation), test.Select(rows.Test), schema, ""}
	if schema == nil {
		if p.schema, err = feature.Fit(p.train, set.options); err != nil {
			return nil, err
		}
	}
	p.checksum, err = p.sum()
	return p, err
}

// A side is the training, validation or test rows.
type side struct {
	name  string
	table *feature.Table
}

func (p *partition) sides() []side {
	sides := []side{{"train", p.train}, {"validation", p.validation}, {"test", p.test}}
	return slices.DeleteFunc(sides, func(s side) bool { return s.table.Len() == 0 })
}

// seed derives a seed from values. The first split has those of a study with only one.
func (p *partition) seed(values ...any) uint64 {
	if p.number > 0 {
		values = append(values, p.number)
	}
	// 40 bits are enough to be distinct, and few enough to survive a spreadsheet.
	return binary.BigEndian.Uint64(digest(values...)) >> 24
}

// sum digests all that a run can see of the data. It also finds, before any run, the rows
// that do not fit the schema.
func (p *partition) sum() (string, error) {
	// The signs change no scaled value, and format version 1 did not have them.
	schema := *p.schema
	schema.Columns = slices.Clone(schema.Columns)
	for i := range schema.Columns {
		schema.Columns[i].NonNegative, schema.Columns[i].NonPositive = false, false
	}
	hash := sha256.New()
	text := json.NewEncoder(hash)
	if err := text.Encode(&schema); err != nil {
		return "", err
	}
	for _, side := range p.sides() {
		labels, err := p.schema.Labels(side.table)
		if err != nil {
			return "", err
		}
		var buffer []byte
		err = errors.Join(text.Encode([]any{TestError.On(side.name), labels}), p.eachBlock(side.table, func(block *feature.Matrix) {
			buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, block.Values)
			hash.Write(buffer)
			_ = text.Encode(append([]feature.Gap{}, block.Gaps...)) // A hash takes all bytes.
		}))
		if err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// describe also counts the test rows that a model can answer from memory, which only a test file can hold.
func (p *partition) describe() (Data, error) {
	d := Data{
		Name: p.title, Checksum: p.checksum, Inputs: p.schema.Width(),
		TrainRows: p.train.Len(), ValidationRows: p.validation.Len(), TestRows: p.test.Len(),
	}
	if len(p.tables) == 1 {
		return d, nil
	}
	seed, trained := maphash.MakeSeed(), make(map[uint64]int, p.train.Len())
	eachHash := func(t *feature.Table, visit func(uint64)) error {
		var buffer []byte
		return p.eachBlock(t, func(block *feature.Matrix) {
			for row := range block.Rows {
				buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, block.Row(row))
				visit(maphash.Bytes(seed, buffer))
			}
		})
	}
	err := cmp.Or(eachHash(p.train, func(hash uint64) { trained[hash] = 1 }), eachHash(p.test, func(hash uint64) { d.RepeatedRows += trained[hash] }))
	return d, err
}

// eachBlock scales a table a few rows at a time, so that memory stays flat.
func (p *partition) eachBlock(t *feature.Table, visit func(*feature.Matrix)) error {
	const blockValues = 1 << 18
	var block feature.Matrix
	step := max(1, blockValues/p.schema.Width())
	for from := 0; from < t.Len(); from += step {
		if err := p.schema.TransformInto(&block, t.Slice(from, min(from+step, t.Len()))); err != nil {
			return err
		}
		visit(&block)
	}
	return nil
}

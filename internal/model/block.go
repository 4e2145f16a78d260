package model

import (
	"cmp"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
)

// A Block is a few scaled rows and the memory to work on them. What its methods
// return lasts until their next call. One goroutine uses it at a time.
type Block struct {
	feature.Matrix
	runner *Runner

	output, probabilities []float32

	input  []float32
	bytes  []byte
	solver solver
}

// Release gives the block back.
func (b *Block) Release() { b.runner.blocks.Put(b) }

// Reset makes room for rows rows, and forgets the gaps.
func (b *Block) Reset(rows int) {
	b.Rows, b.Width, b.Gaps = rows, b.runner.model.Schema.Width(), b.Gaps[:0]
	kernel.Resize(&b.Values, rows*b.Width)
}

// ScaleRows fills the block from raw rows of one value for each input. On an
// error it returns the index of the row at fault.
func (b *Block) ScaleRows(raw []float32) (row int, err error) {
	if row, err = b.runner.model.Schema.ScaleRows(&b.Matrix, raw); err == nil {
		b.estimateGaps()
	}
	return row, err
}

// ScaleRecord fills the block from one row by column name.
func (b *Block) ScaleRecord(record map[string]any) (err error) {
	b.Reset(1)
	if b.Gaps, err = b.runner.model.Schema.ScaleRecord(b.Values, record, b.Gaps); err == nil {
		b.estimateGaps()
	}
	return err
}

func (b *Block) estimateGaps() {
	b.solver.fill(b.runner.filler, b.runner.model.Schema, &b.Matrix, b.Gaps)
}

// Encode writes the rows' codes to codes. Of bytes it writes the values that they stand for.
func (b *Block) Encode(codes []float32) {
	if c := b.runner.codec; c != nil {
		c.Books.Decode(codes, b.search())
	} else {
		b.runner.First().Encode(codes, b.Values)
	}
}

// EncodeNumbers is Encode as users get it: a byte becomes its number.
func (b *Block) EncodeNumbers(codes []float32) {
	if b.runner.codec == nil {
		b.Encode(codes)
		return
	}
	for i, v := range b.search() {
		codes[i] = float32(v)
	}
}

// EncodeBytes writes the rows' bytes to codes. The model must have such codes.
func (b *Block) EncodeBytes(codes []byte) { b.runner.codec.Encode(codes, b.Values, b.runner.effort) }

func (b *Block) search() []byte {
	size := b.Rows * b.runner.Bytes()
	b.bytes = slices.Grow(b.bytes[:0], size)[:size]
	b.EncodeBytes(b.bytes)
	return b.bytes
}

// Reconstruct returns the rows' reconstructions, in scaled units.
func (b *Block) Reconstruct() []float32 {
	b.ReconstructInto(kernel.Resize(&b.output, len(b.Values)))
	return b.output
}

// ReconstructInto is Reconstruct into output.
func (b *Block) ReconstructInto(output []float32) {
	if b.runner.codec != nil {
		b.DecodeBytes(output, b.search())
		return
	}
	m, input := b.runner.model, b.Values
	if m.Regression != nil && len(b.Gaps) > 0 {
		input = kernel.Resize(&b.input, len(b.Values))
		m.Regression.fill(input, output[:b.Width], m.Schema, &b.Matrix)
	}
	b.runner.First().Reconstruct(output, input)
}

// EachFilling calls visit with the model's best estimate for each missing cell.
// A category that training never saw is not missing.
func (b *Block) EachFilling(visit func(feature.Filling)) {
	m, estimates := b.runner.model, b.Values
	if len(b.Gaps) > 0 && m.Filler == nil {
		estimates = b.Reconstruct()
		// The schema of a version 1 model does not know the signs of its columns.
		for i := 0; m.Calibration != nil && i < len(estimates); i++ {
			estimates[i] = max(m.Calibration.Low[i%b.Width], min(estimates[i], m.Calibration.High[i%b.Width]))
		}
	}
	for _, gap := range b.Gaps {
		if !gap.Unseen {
			visit(feature.Filling{Gap: gap, Value: m.Schema.Inputs()[gap.Input].Estimate(estimates[int(gap.Row)*b.Width:])})
		}
	}
}

// Errors returns the sums of the reconstructions' squared and absolute errors,
// and the number of values in them. Gaps do not count.
func (b *Block) Errors() (squared, absolute float64, values int) {
	rebuilt, schema := b.Reconstruct(), b.runner.model.Schema
	values = len(rebuilt)
	for _, gap := range b.Gaps {
		values -= copy(schema.Features(rebuilt, gap), schema.Features(b.Values, gap))
	}
	return kernel.MSE.Sum(kernel.Linear, rebuilt, b.Values), kernel.MAE.Sum(kernel.Linear, rebuilt, b.Values), values
}

// Decode returns the rows that codes from [Block.EncodeNumbers] stand for, in scaled units.
func (b *Block) Decode(codes []float32) []float32 {
	net := b.runner.nets[0]
	b.DecodeInto(kernel.Resize(&b.output, len(codes)/cmp.Or(b.runner.Bytes(), net.Code())*net.Inputs), codes)
	return b.output
}

// DecodeInto is Decode into output.
func (b *Block) DecodeInto(output, codes []float32) {
	if b.runner.codec == nil {
		b.runner.First().Decode(output, codes)
		return
	}
	b.bytes = b.bytes[:0]
	for _, v := range codes {
		b.bytes = append(b.bytes, byte(v))
	}
	b.DecodeBytes(output, b.bytes)
}

// DecodeBytes is DecodeInto for codes from [Block.EncodeBytes].
func (b *Block) DecodeBytes(output []float32, codes []byte) { b.runner.codec.Decode(output, codes) }

// Classify returns the rows' class probabilities. The model must have a classifier.
func (b *Block) Classify() []float32 {
	net := b.runner.nets[0]
	b.runner.First().Classify(kernel.Resize(&b.probabilities, b.Rows*net.Classes), b.Values)
	return b.probabilities
}

package evoae

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/opaque"
)

var errNoBytes = errors.New("the model's codes are not bytes; train it with `bytes`")

func (m *Model) checkBytes() error {
	if err := m.check(); err != nil || m.runner().Bytes() > 0 {
		return err
	}
	return errNoBytes
}

// WithEffort returns a model of bytes whose search runs the decoder up to effort
// times for each row. More is never worse, and 0 leaves the encoder's bytes as they
// are. The two models share their weights and their codes, and save the same file.
func (m *Model) WithEffort(effort int) (*Model, error) {
	if err := m.checkBytes(); err != nil {
		return nil, fmt.Errorf("`effort` does not apply: %w", err)
	}
	if effort < 0 || effort > network.MaxEffort {
		return nil, fmt.Errorf("`effort=%d` is not between 0 and %d", effort, network.MaxEffort)
	}
	return opaque.New[Model](m.runner().WithEffort(effort)), nil
}

// EncodeBytes is [Model.EncodeRows] for a model that was trained with Config.Bytes.
func (m *Model) EncodeBytes(codes []byte, rows []float32) error {
	if err := m.checkBytes(); err != nil {
		return err
	}
	size := m.CodeSize()
	return m.eachBlockOfRows(rows, len(codes), size, func(b *model.Block, first int) {
		b.EncodeBytes(codes[first*size:][:b.Rows*size])
	})
}

// DecodeBytes is [Model.DecodeRows] for a model that was trained with Config.Bytes.
func (m *Model) DecodeBytes(rows []float32, codes []byte) error {
	if err := m.checkBytes(); err != nil {
		return err
	}
	return decodeRows(m, rows, codes, (*model.Block).DecodeBytes)
}

// encodeBytes is Encode for a model of bytes.
func (m *Model) encodeBytes(t *feature.Table) (*feature.Table, error) {
	size := m.CodeSize()
	codes := make([]byte, t.Len()*size)
	err := m.runner().EachBlock(t, func(b *model.Block, first int) {
		b.EncodeBytes(codes[first*size:][:b.Rows*size])
	})
	if err != nil {
		return nil, err
	}
	table := m.codeTable(&cells.Block{Rows: t.Len(), Bytes: codes})
	opaque.Open(table).Types = slices.Repeat([]cells.Type{{Kind: cells.Uint, Bits: 8}}, size)
	return table, nil
}

package parquet

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"io"

	"github.com/evoae/evoae/dataset/internal/array"
	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// A queue keeps chunks in a temporary file. Their numbers go there as they lie in memory.
type queue struct {
	spool   *format.Spool
	encoder *gob.Encoder
	chunks  int
}

// A queuedTable is followed in the file by the Singles and Doubles of each block.
type queuedTable struct {
	Header []string
	Chosen []int
	Blocks []queuedBlock
}

type queuedBlock struct {
	Rows, Singles, Doubles int
	Bytes                  []byte
	Words                  []string
}

func (q *queue) add(c *format.Chunk) (err error) {
	if q.spool == nil {
		if q.spool, err = format.NewSpool(); err != nil {
			return err
		}
		q.encoder = gob.NewEncoder(q.spool)
	}
	q.chunks++
	tables := make([]queuedTable, len(c.Parts))
	for i, part := range c.Parts {
		tables[i] = queuedTable{Header: part.Header, Chosen: part.Chosen}
		for _, b := range part.Blocks {
			tables[i].Blocks = append(tables[i].Blocks, queuedBlock{b.Rows, len(b.Singles), len(b.Doubles), b.Bytes, b.Words})
		}
	}
	err = cmp.Or(q.encoder.Encode(c.Rows), q.encoder.Encode(tables))
	for _, part := range c.Parts {
		for _, b := range part.Blocks {
			if err == nil {
				_, err = q.spool.Write(numberBytes(b))
			}
		}
	}
	return err
}

func numberBytes(b *cells.Block) []byte {
	if b.Singles != nil {
		return array.BytesOf(b.Singles)
	}
	return array.BytesOf(b.Doubles)
}

// drain hands the chunks to write, and removes the file.
func (q *queue) drain(write func(*format.Chunk) error) error {
	if q.spool == nil {
		return nil
	}
	defer q.spool.Remove()
	in, err := q.spool.Reread()
	for decoder := gob.NewDecoder(in); q.chunks > 0 && err == nil; q.chunks-- {
		var c *format.Chunk
		if c, err = readChunk(in, decoder); err == nil {
			err = write(c)
		}
	}
	return err
}

// readChunk relies on the decoder, which was given a buffered reader, not to read ahead.
func readChunk(in *bufio.Reader, decoder *gob.Decoder) (*format.Chunk, error) {
	var c format.Chunk
	var tables []queuedTable
	if err := cmp.Or(decoder.Decode(&c.Rows), decoder.Decode(&tables)); err != nil {
		return nil, err
	}
	for _, table := range tables {
		part := &cells.Grid{Header: table.Header, Chosen: table.Chosen}
		for _, queued := range table.Blocks {
			b := &cells.Block{Rows: queued.Rows, Bytes: queued.Bytes, Words: queued.Words}
			if queued.Singles > 0 {
				b.Singles = make([]float32, queued.Singles)
			} else if queued.Doubles > 0 {
				b.Doubles = make([]float64, queued.Doubles)
			}
			if _, err := io.ReadFull(in, numberBytes(b)); err != nil {
				return nil, err
			}
			part.Append(b)
		}
		c.Parts, c.Header = append(c.Parts, part), append(c.Header, table.Header...)
	}
	return &c, nil
}

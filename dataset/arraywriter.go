package dataset

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// An arrayWriter writes npy or npz. Their headers come first and hold the
// number of rows, so the values wait in temporary files.
type arrayWriter struct {
	out    io.Writer
	zipped bool

	rows    int
	numbers []place
	double  bool
	shape   []int // of one row
	values  *spool
	texts   []*textArray
	skipped []string
	buffer  []byte
}

// memberSafe keeps a column name from acting as a path when an archive is unpacked.
var memberSafe = strings.NewReplacer("/", "%2F", `\`, "%5C", ":", "%3A")

// A textArray is a column of text, spooled as lengths and code points.
type textArray struct {
	name    string
	at      place
	longest int
	spool   *spool
}

func (w *arrayWriter) start(c *chunk) (err error) {
	places, text := c.places()
	names := uniqueNames(append([]string{"values"}, c.header...))[1:]
	var picture *cells.Image
	for i, at := range places {
		switch part := c.parts[at.part]; {
		case w.zipped && text[i]:
			array := &textArray{name: memberSafe.Replace(names[i]), at: at, longest: 1}
			if array.spool, err = newSpool(); err != nil {
				return err
			}
			w.texts = append(w.texts, array)
		case part.AreIDs:
			w.skipped = append(w.skipped, names[i])
		default:
			w.numbers, w.double, picture = append(w.numbers, at), w.double || !text[i] && !isSingle(part), part.Picture
		}
	}
	w.shape = []int{len(w.numbers)}
	if picture != nil && picture.Size() == len(w.numbers) {
		w.shape = []int{picture.Height, picture.Width, picture.Channels}[:min(3, picture.Channels+1)]
	}
	w.values, err = newSpool()
	return err
}

func (w *arrayWriter) write(c *chunk) error {
	if w.values == nil {
		if err := w.start(c); err != nil {
			return err
		}
	}
	w.rows += c.rows
	if blocks := w.asStored(c); blocks != nil {
		return w.writeBlocks(blocks)
	}
	for row := range c.rows {
		if err := w.writeNumbers(c, row); err != nil {
			return err
		}
		for _, array := range w.texts {
			b, cell := c.cell(row, array.at)
			text := []rune(b.Text(cell))
			array.longest = max(array.longest, len(text))
			if err := binary.Write(array.spool, binary.LittleEndian, slices.Insert(text, 0, rune(len(text)))); err != nil {
				return err
			}
		}
	}
	return nil
}

// asStored returns the chunk's blocks if their memory is just what the file holds, and otherwise nil.
func (w *arrayWriter) asStored(c *chunk) []*cells.Block {
	part := c.parts[len(c.parts)-1]
	differs := func(b *cells.Block) bool {
		return b.Words != nil || w.double && b.Doubles == nil || !w.double && b.Singles == nil
	}
	if len(w.texts) > 0 || len(w.numbers) != len(part.Header) || w.numbers[0].part != len(c.parts)-1 ||
		part.Chosen != nil || !isNative(binary.LittleEndian) || slices.ContainsFunc(part.Blocks, differs) {
		return nil
	}
	return part.Blocks
}

func (w *arrayWriter) writeBlocks(blocks []*cells.Block) error {
	for _, b := range blocks {
		raw := bytesOf(b.Singles)
		if w.double {
			raw = bytesOf(b.Doubles)
		}
		if _, err := w.values.Write(raw); err != nil {
			return err
		}
	}
	return nil
}

func (w *arrayWriter) writeNumbers(c *chunk, row int) error {
	out := w.buffer[:0]
	for _, at := range w.numbers {
		b, cell := c.cell(row, at)
		if word := b.Word(cell); word != "" {
			var ok bool
			if cell, ok = cells.ParseNumber(word); !ok {
				return fmt.Errorf("column %s holds text, such as %s, and npy holds only numbers; write .csv, .parquet or .npz",
					cells.Quote(c.parts[at.part].Header[at.column]), cells.Quote(word))
			}
		}
		if w.double {
			out = binary.LittleEndian.AppendUint64(out, math.Float64bits(floatCell(cell)))
		} else {
			out = binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(cell)))
		}
	}
	w.buffer = out
	_, err := w.values.Write(out)
	return err
}

func (w *arrayWriter) close() error {
	defer w.values.remove()
	for _, array := range w.texts {
		defer array.spool.remove()
	}
	if w.values == nil {
		return errors.New("nothing was written")
	}
	if !w.zipped {
		return w.copyValues(w.out)
	}
	archive := zip.NewWriter(w.out)
	member, err := archive.CreateHeader(&zip.FileHeader{Name: "values.npy"})
	if err == nil {
		err = w.copyValues(member)
	}
	for _, array := range w.texts {
		if err == nil {
			member, err = archive.CreateHeader(&zip.FileHeader{Name: array.name + ".npy"})
		}
		if err == nil {
			err = array.copyTo(member, w.rows)
		}
	}
	return errors.Join(err, archive.Close())
}

func (w *arrayWriter) copyValues(out io.Writer) error {
	dtype := "<f4"
	if w.double {
		dtype = "<f8"
	}
	values, err := w.values.reread()
	if err == nil {
		_, err = io.Copy(out, io.MultiReader(npyHeader(dtype, append([]int{w.rows}, w.shape...)), values))
	}
	return err
}

// copyTo pads each text to the longest, as NumPy's strings are.
func (a *textArray) copyTo(out io.Writer, rows int) error {
	in, err := a.spool.reread()
	if err == nil {
		_, err = io.Copy(out, npyHeader(fmt.Sprintf("<U%d", a.longest), []int{rows}))
	}
	text := make([]byte, 4*a.longest)
	for row := 0; row < rows && err == nil; row++ {
		var length int32
		clear(text)
		if err = binary.Read(in, binary.LittleEndian, &length); err == nil {
			_, err = io.ReadFull(in, text[:4*length])
		}
		if err == nil {
			_, err = out.Write(text)
		}
	}
	return err
}

func (w *arrayWriter) notes() []string {
	if w.skipped == nil {
		return nil
	}
	return []string{fmt.Sprintf("npy holds only numbers, so it lacks the ids in %s; .npz, .csv and .parquet keep them", cells.QuoteList(w.skipped))}
}

// npyHeader is written here because npyio writes only whole arrays from memory.
func npyHeader(dtype string, shape []int) io.Reader {
	const prefix, alignment = "\x93NUMPY\x01\x00", 64
	var axes strings.Builder
	for _, n := range shape {
		fmt.Fprintf(&axes, "%d, ", n)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", dtype, strings.TrimSpace(axes.String()))
	text += strings.Repeat(" ", alignment-1-(len(prefix)+2+len(text))%alignment) + "\n"
	return strings.NewReader(string(binary.LittleEndian.AppendUint16([]byte(prefix), uint16(len(text)))) + text)
}

// A spool is a temporary file that is written and then read once.
type spool struct {
	*bufio.Writer
	file *os.File
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "evoae-*")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can be unlinked, even a kill leaves nothing
	return &spool{bufio.NewWriterSize(file, inputBuffer), file}, nil
}

func (s *spool) reread() (io.Reader, error) {
	return bufio.NewReaderSize(io.NewSectionReader(s.file, 0, math.MaxInt64), inputBuffer), s.Flush()
}

func (s *spool) remove() {
	if s != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

package npz

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/npy"
	"github.com/evoae/evoae/internal/cells"
)

// A writer stores the numbers as the array "values", beside one array for each column of text.
type writer struct {
	out    io.Writer
	rows   int
	values *npy.Values
	spool  *format.Spool // of the values, until their number is known
	texts  []*textArray
}

// memberSafe keeps a column name from acting as a path when an archive is unpacked.
var memberSafe = strings.NewReplacer("/", "%2F", `\`, "%5C", ":", "%3A")

// A textArray is a column of text, spooled as lengths and code points.
type textArray struct {
	name    string
	at      format.Column
	longest int
	spool   *format.Spool
}

func (w *writer) start(c *format.Chunk) (err error) {
	names := cells.UniqueNames(append([]string{"values"}, c.Header...))[1:]
	var numbers []format.Column
	for i, at := range c.Columns() {
		if !c.HasWords(at) && !c.Parts[at.Part].AreIDs {
			numbers = append(numbers, at)
			continue
		}
		text := &textArray{name: memberSafe.Replace(names[i]), at: at, longest: 1}
		if text.spool, err = format.NewSpool(); err != nil {
			return err
		}
		w.texts = append(w.texts, text)
	}
	if w.spool, err = format.NewSpool(); err == nil {
		w.values = npy.NewValues(w.spool.Writer, c, numbers)
	}
	return err
}

func (w *writer) Write(c *format.Chunk) error {
	if w.values == nil {
		if err := w.start(c); err != nil {
			return err
		}
	}
	w.rows += c.Rows
	for _, array := range w.texts {
		for row := range c.Rows {
			b, cell := c.Cell(row, array.at)
			text := []rune(b.Text(cell))
			array.longest = max(array.longest, len(text))
			if err := binary.Write(array.spool, binary.LittleEndian, slices.Insert(text, 0, rune(len(text)))); err != nil {
				return err
			}
		}
	}
	return w.values.Add(c)
}

func (w *writer) Close() error {
	for _, array := range w.texts {
		defer array.spool.Remove()
	}
	if w.values == nil {
		return errors.New("nothing was written")
	}
	defer w.spool.Remove()
	archive := zip.NewWriter(w.out)
	member, err := archive.CreateHeader(&zip.FileHeader{Name: "values.npy"})
	if err == nil {
		err = w.values.Copy(member, w.spool)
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

func (w *writer) Notes() []string { return nil }

// copyTo pads each text to the longest, as NumPy's strings are.
func (a *textArray) copyTo(out io.Writer, rows int) error {
	in, err := a.spool.Reread()
	if err == nil {
		_, err = out.Write(npy.Header(fmt.Sprintf("<U%d", a.longest), []int{rows}))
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

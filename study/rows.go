package study

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/random"
)

// Rows is the one split of the data that all runs of a study share.
type Rows struct {
	name                    string
	train, validation, test *feature.Table
	split                   split
	options                 feature.Options
	schema                  *feature.Schema // fitted on the training rows, as every run's is
	checksum                string
	repeated                int // test rows that equal a training row
	notes                   []string
}

// A part is some of the rows, with the measures taken on them.
type part struct {
	table           *feature.Table
	error, accuracy Measure
}

func (r *Rows) parts() []part {
	parts := []part{{r.train, TrainError, TrainAccuracy}, {r.validation, ValidationError, ValidationAccuracy}, {r.test, TestError, TestAccuracy}}
	return slices.DeleteFunc(parts, func(p part) bool { return p.table.Len() == 0 })
}

func (s *Study) readRows() (*Rows, error) {
	shared, err := s.Settings.config()
	if err != nil {
		return nil, err
	}
	reading := s.Read
	reading.ID, reading.Threads = shared.ID, s.Threads
	data, dataUrn, err := s.readTable("data", s.Table, s.Data, s.Labels, reading)
	if err != nil {
		return nil, err
	}
	r := &Rows{name: filepath.Base(cmp.Or(s.Data, "a table in memory")), options: configure.FeatureOptions(&shared), notes: data.Notes()}
	test, testUrn := data, (*urn)(nil)
	if s.Test != "" || s.TestTable != nil {
		if test, testUrn, err = s.readTable("test", s.TestTable, s.Test, s.TestLabels, reading); err != nil {
			return nil, err
		}
		r.notes = append(r.notes, test.Notes()...)
	}
	if r.split, err = s.split(dataUrn, testUrn); err != nil {
		return nil, err
	}
	if shared.Normal != "" {
		if err := r.keepNormal(shared, data, test); err != nil {
			return nil, s.errorAt("normal", "%w", err)
		}
	}
	r.train, r.validation, r.test = data.Select(r.split.Train), data.Select(r.split.Validation), test.Select(r.split.Test)
	if r.schema, err = feature.Fit(r.train, r.options); err != nil {
		return nil, s.errorAt("", "%w", err)
	}
	r.notes = append(r.notes, r.schema.Notes()...)
	if s.Metric == accuracy && !r.testsClasses() {
		return nil, s.errorAt("metric", "the metric accuracy needs labels, of two classes or more, on the training and the test rows")
	}
	if r.checksum, err = r.sum(); err != nil {
		return nil, err
	}
	return r, r.countRepeated()
}

// readTable reads the file of a key unless the table is given, and shuffles its rows.
func (s *Study) readTable(key string, t *feature.Table, path, labels string, options dataset.Options) (_ *feature.Table, _ *urn, err error) {
	if t == nil {
		options.Labels = labels
		if t, err = dataset.Read(path, options); err != nil {
			return nil, nil, s.errorAt(key, "%w", err)
		}
	}
	if t.Len() == 0 {
		return nil, nil, s.errorAt(key, "%s has no rows", cmp.Or(path, "the table"))
	}
	var classes []string
	stream := slices.Index([]string{"data", "test"}, key)
	// A test file that is used whole need not have the column.
	if s.Stratify != "" && (stream == 0 || s.TestRows > 0) {
		if classes, err = t.Labels(feature.Options{Label: s.Stratify}); err != nil {
			return nil, nil, s.errorAt("stratify", "%s", strings.Replace(err.Error(), "--label", "stratify", 1))
		}
	}
	return t, newUrn(t.Len(), classes, random.NewKey(s.Seed).With(stream)), nil
}

// keepNormal narrows the split to the class that anomaly models train on. Their scaling
// follows those rows alone, and the baselines need the same units.
func (r *Rows) keepNormal(shared evoae.Config, data, test *feature.Table) error {
	for i, part := range []*[]int{&r.split.Train, &r.split.Validation, &r.split.Test} {
		if len(*part) == 0 {
			continue
		}
		labels, err := []*feature.Table{data, data, test}[i].Select(*part).Labels(r.options)
		if err != nil {
			return err
		}
		normal, _, err := anomaly.SplitLabels(labels, shared.Normal, nil)
		if len(normal) == 0 {
			return cmp.Or(err, fmt.Errorf("a part of the split has no row with the label %q", shared.Normal))
		}
		for k, row := range normal {
			normal[k] = (*part)[row]
		}
		*part = normal
	}
	r.notes = append(r.notes, fmt.Sprintf("training and testing only on the rows whose label is %q", shared.Normal))
	return nil
}

func (r *Rows) testsClasses() bool {
	labels, _ := r.schema.LabelTexts(r.test)
	return len(r.schema.Classes) > 1 && labels != nil
}

// sum digests all that a run can see of the data. It also finds, before any run, the rows
// that do not fit the schema.
func (r *Rows) sum() (string, error) {
	hash := sha256.New()
	text := json.NewEncoder(hash)
	// Format version 1 had no such mark, and it changes no scaled value.
	schema := *r.schema
	schema.Columns = slices.Clone(schema.Columns)
	for i := range schema.Columns {
		schema.Columns[i].NonNegative = false
	}
	if err := text.Encode(&schema); err != nil {
		return "", err
	}
	for _, p := range r.parts() {
		labels, err := r.schema.Labels(p.table)
		if err != nil {
			return "", err
		}
		var buffer []byte
		err = errors.Join(text.Encode([]any{p.error, labels}), r.eachBlock(p.table, func(block *feature.Matrix) {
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

// countRepeated finds the test rows that a model can answer from memory.
func (r *Rows) countRepeated() error {
	seed, trained := maphash.MakeSeed(), make(map[uint64]bool, r.train.Len())
	eachHash := func(t *feature.Table, visit func(uint64)) error {
		var buffer []byte
		return r.eachBlock(t, func(block *feature.Matrix) {
			for row := range block.Rows {
				buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, block.Row(row))
				visit(maphash.Bytes(seed, buffer))
			}
		})
	}
	return cmp.Or(eachHash(r.train, func(hash uint64) { trained[hash] = true }), eachHash(r.test, func(hash uint64) {
		if trained[hash] {
			r.repeated++
		}
	}))
}

// eachBlock scales a table a few rows at a time, so that memory stays flat.
func (r *Rows) eachBlock(t *feature.Table, visit func(*feature.Matrix)) error {
	const blockValues = 1 << 18
	var block feature.Matrix
	step := max(1, blockValues/r.schema.Width())
	for from := 0; from < t.Len(); from += step {
		if err := r.schema.TransformInto(&block, t.Slice(from, min(from+step, t.Len()))); err != nil {
			return err
		}
		visit(&block)
	}
	return nil
}

func (r *Rows) describe() Data {
	return Data{r.name, r.checksum, r.schema.Width(), r.train.Len(), r.validation.Len(), r.test.Len(), r.repeated}
}

// relativeTo places a path of a study file in the file's folder. The name of a built-in
// data set stays as it is, unless a file there has it.
func relativeTo(dir, path string) string {
	if path == "" || path == "-" || filepath.IsAbs(path) {
		return path
	}
	joined := filepath.Join(dir, filepath.FromSlash(path))
	if _, err := os.Stat(joined); err != nil && isBuiltIn(path) {
		return path
	}
	return joined
}

func isBuiltIn(path string) bool {
	name, _, _ := strings.Cut(path, ":")
	return slices.ContainsFunc(dataset.Catalog(), func(e dataset.Entry) bool { return strings.EqualFold(e.Name, name) })
}

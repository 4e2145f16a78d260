package dataset

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// The test set of "Optical Recognition of Handwritten Digits" by E. Alpaydin
// and C. Kaynak, from the UCI Machine Learning Repository (CC BY 4.0).
//
//go:embed digits.csv.gz
var digits []byte

// An Entry is a data set that Read knows by name.
type Entry struct {
	Name        string
	Description string
	Credit      string

	mirrors []string
	parts   map[string]part // "train" and "test"; none if embedded
}

// A part is a file of rows, and perhaps one of labels.
type part []remoteFile

// A remoteFile is known by its content once unpacked, since mirrors pack it differently.
type remoteFile struct {
	name   string
	size   int64
	sha256 string
}

func idxParts(trainImages, trainLabels, testImages, testLabels string) map[string]part {
	return map[string]part{
		"train": {{"train-images-idx3-ubyte.gz", 47_040_016, trainImages}, {"train-labels-idx1-ubyte.gz", 60_008, trainLabels}},
		"test":  {{"t10k-images-idx3-ubyte.gz", 7_840_016, testImages}, {"t10k-labels-idx1-ubyte.gz", 10_008, testLabels}},
	}
}

// Catalog lists the data sets that are embedded or that Get can download.
func Catalog() []Entry {
	const uci = "E. Alpaydin and C. Kaynak, UCI Machine Learning Repository"
	return []Entry{{
		Name: "digits", Description: "1,797 handwritten digits, 8×8, embedded", Credit: uci,
	}, {
		Name: "optdigits", Description: "3,823 + 1,797 handwritten digits, 8×8", Credit: uci,
		mirrors: []string{"https://archive.ics.uci.edu/ml/machine-learning-databases/optdigits"},
		parts: map[string]part{
			"train": {{"optdigits.tra", 563_639, "e1b683cc211604fe8fd8c4417e6a69f31380e0c61d4af22e93cc21e9257ffedd"}},
			"test":  {{"optdigits.tes", 264_712, "6ebb3d2fee246a4e99363262ddf8a00a3c41bee6014c373ed9d9216ba7f651b8"}},
		},
	}, {
		Name: "mnist", Description: "60,000 + 10,000 handwritten digits, 28×28", Credit: "Y. LeCun, C. Cortes and C. Burges",
		mirrors: []string{"https://ossci-datasets.s3.amazonaws.com/mnist", "https://storage.googleapis.com/cvdf-datasets/mnist"},
		parts: idxParts(
			"ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
			"65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
			"0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
			"ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"),
	}, {
		Name: "fashion-mnist", Description: "60,000 + 10,000 pictures of clothes, 28×28", Credit: "H. Xiao, K. Rasul and R. Vollgraf, Zalando",
		mirrors: []string{"https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion",
			"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com"},
		parts: idxParts(
			"c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
			"bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
			"5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
			"0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"),
	}}
}

func findEntry(name string) (Entry, bool) {
	catalog := Catalog()
	if i := slices.IndexFunc(catalog, func(e Entry) bool { return strings.EqualFold(e.Name, name) }); i >= 0 {
		return catalog[i], true
	}
	return Entry{}, false
}

// Dir returns the folder of the entry's files, or "" if it is embedded. It lies
// under $EVOAE_CACHE, or else under evoae in the user's cache folder.
func (e Entry) Dir() string {
	if e.parts == nil {
		return ""
	}
	root := os.Getenv("EVOAE_CACHE")
	if root == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			cache = ".cache"
		}
		root = filepath.Join(cache, "evoae")
	}
	return filepath.Join(root, e.Name)
}

func (e Entry) files() []remoteFile { return slices.Concat(e.parts["train"], e.parts["test"]) }

func isCatalogFile(name string) bool {
	return slices.ContainsFunc(Catalog(), func(e Entry) bool {
		return slices.ContainsFunc(e.files(), func(f remoteFile) bool { return f.name == name || f.name == name+".gz" })
	})
}

// Cached reports whether the entry can be read without a download.
func (e Entry) Cached() bool {
	return !slices.ContainsFunc(e.files(), func(f remoteFile) bool { return f.find(e.Dir()) == "" })
}

// find returns the file's path in dir, packed or not, or "" if it is not there.
func (f remoteFile) find(dir string) string {
	for _, name := range []string{f.name, strings.TrimSuffix(f.name, ".gz")} {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

// bareCSV is how the files of digits are written.
func bareCSV(request format.Request) format.Request {
	request.Header, request.Delimiter, request.Decimal, request.Encoding = format.No, ',', 0, nil
	request.Schema, request.ID = nil, nil
	return request
}

func (e Entry) open(name string, request format.Request) (source, error) {
	if e.parts == nil && name == "" {
		return asDigits(openStream(e.Name, bytes.NewReader(digits), bareCSV(request)))
	}
	if name == "" {
		name = "train"
	}
	p, ok := e.parts[name]
	switch {
	case !ok:
		return source{}, fmt.Errorf("%s has no part %s; downloaded data sets have train and test", e.Name, cells.Quote(name))
	case !e.Cached():
		return source{}, fmt.Errorf("%s is not downloaded yet; run: evoae data get %s", e.Name, e.Name)
	}
	return p.open(e.Dir(), request)
}

func (p part) open(dir string, request format.Request) (source, error) {
	if len(p) == 1 {
		return asDigits(openFile(p[0].find(dir), bareCSV(request)))
	}
	labels, err := readLabels(Options{Labels: p[1].find(dir)})
	if err != nil {
		return source{}, err
	}
	s, err := openFile(p[0].find(dir), request)
	if err != nil {
		return source{}, err
	}
	if len(labels.values) != s.Rows {
		s.Close()
		return source{}, fmt.Errorf("%s has %d rows, but %s has %d labels", s.Table.Name, s.Rows, labels.name, len(labels.values))
	}
	s.Table.SideLabels = labels.values
	return s, nil
}

// asDigits declares rows of 64 counts from 0 to 16, and a class, to be images.
func asDigits(s source, err error) (source, error) {
	const pixels = 64
	if err == nil && len(s.Table.Header) == pixels+1 {
		s.Table.Picture = &cells.Image{Height: 8, Width: 8, Channels: 1, Max: 16}
		s.Table.Header[pixels], s.Table.OwnLabel, s.Written = "label", "label", s.Table.Header
	}
	return s, err
}

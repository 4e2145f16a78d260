package study

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
)

const starter = `# A study compares methods on one split of the data. Run it with
#   evoae study THIS_FILE -o results

%s# test = "test.csv"      # without it, a fifth of the rows is held out
# label = "class"        # a column of classes: adds a classifier, and accuracies
# ignore = ["id"]        # columns to leave out
# stratify = "class"     # keeps the classes' shares in each part of the split

runs = 10                # of each method; fewer than 8 can show little
seed = 1
metric = "mse"           # mse, mae, rmse or, with labels, accuracy

# Any flag of ` + "`evoae train`" + ` is a key here, for all methods, or below, for one.
hidden = [%d]
loss = "mse"
%sevaluations = 20_000     # or time = "10s"

# The mean row, PCA and Adam are added as baselines.

[[method]]
name = "node-es"
sweep.population = [2, 8]   # validation rows choose the winner

[[method]]
name = "snes"
`

// starterValues bounds rows × weights in a starter, so that it finishes in about a minute.
const starterValues = 1 << 20

// Starter returns a commented study file that suits the data, and is to be kept in dir.
func Starter(data, dir string) ([]byte, error) {
	table, err := dataset.Read(data, dataset.Options{})
	if err != nil {
		return nil, err
	}
	schema, _, err := feature.Inspect(table, feature.Options{})
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(data); (err == nil || !isBuiltIn(data)) && !filepath.IsAbs(data) {
		data = pathFrom(dir, data)
	}
	line, err := toml.Marshal(map[string]string{"data": data})
	width := max(1, schema.Width())
	code := min(max(width/4, 1), 32)
	sample := ""
	if rows := max(100, starterValues/(width*code)); rows < table.Len()*3/5 {
		sample = fmt.Sprintf("%-24s # a sample, so that a first try is quick; remove it to use all rows\n", fmt.Sprint("train_rows = ", rows))
	}
	return fmt.Appendf(nil, starter, line, code, sample), err
}

// pathFrom spells a path as seen from dir.
func pathFrom(dir, path string) string {
	from, _ := filepath.Abs(dir)
	to, _ := filepath.Abs(path)
	if relative, err := filepath.Rel(from, to); err == nil {
		return filepath.ToSlash(relative)
	}
	return to
}

package dataset

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

func TestNumPyReadsOurArrays(t *testing.T) {
	dir, parts := t.TempDir(), outputParts()
	const script = "import sys, numpy as n; a = n.load(sys.argv[1]); z = n.load(sys.argv[2]); " +
		"print(a.dtype, a.tolist(), z['z id'].tolist(), z['values'][0].tolist())"
	out := runPython(t, "numpy", script,
		save(t, dir, "a.npy", must.Have(encode("a.npy", parts[2]))), save(t, dir, "a.npz", must.Have(encode("a.npz", parts...))))
	const want = "float32 [[0.5, -2.0], [1024.0, 0.0], [nan, 3.0]] ['007', '=1+1', ''] [0.5, -2.0, 1000000000000001.0]\n"
	if out != want {
		t.Errorf("NumPy says %s", out)
	}
}

func TestPyarrowAndOpenpyxlReadOurTables(t *testing.T) {
	dir := t.TempDir()
	const script = `import sys, pyarrow.parquet as pq, openpyxl
print([list(row.values()) for row in pq.read_table(sys.argv[1]).to_pylist()])
sheet = openpyxl.load_workbook(sys.argv[2]).active
print([list(row) for row in sheet.values][1:], sheet["A3"].data_type)`
	out := runPython(t, "pyarrow, openpyxl", script,
		save(t, dir, "a.parquet", must.Have(encode("a.parquet", outputParts()...))), save(t, dir, "a.xlsx", must.Have(encode("a.xlsx", outputParts()...))))
	const want = "[['007', 0.5, -2.0, 1000000000000001.0], ['=1+1', 1024.0, 0.0, 0.1], [None, None, 3.0, -1e-09]]\n" +
		"[['007', 0.5, -2, 1000000000000000], ['=1+1', 1024, 0, 0.1], [None, None, 3, -1e-09]] s\n"
	if out != want {
		t.Errorf("pyarrow and openpyxl say\n%s", out)
	}
}

// runPython skips the test without EVOAE_PYTHON, or if that lacks the modules.
func runPython(t *testing.T, modules, script string, args ...string) string {
	python := os.Getenv("EVOAE_PYTHON")
	if python == "" || exec.CommandContext(t.Context(), python, "-c", "import "+modules).Run() != nil {
		t.Skip("EVOAE_PYTHON names no Python with " + modules)
	}
	out, err := exec.CommandContext(t.Context(), python, append([]string{"-c", script}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

// withResults writes the ids of a file beside a column of results, as a command would.
func withResults(t *testing.T, path, ids, name string) string {
	table := must.Have(Read(path, Options{ID: []string{ids}}))
	results := must.Have(feature.FromMatrix(make([]float32, table.Len()), 1, "score"))
	return save(t, t.TempDir(), name, must.Have(encode(name, idsOf(table, ids), results)))
}

func TestPandasMergesOurOutputWithItsInput(t *testing.T) {
	const modules, start = "pandas, pyarrow, fastparquet, openpyxl", `import sys, pandas as pd
pd.set_option("future.infer_string", False)
df = pd.DataFrame({"id": [7, -1, 10**12], "name": ["x", "007", "é"], "naive": pd.to_datetime(["1960-01-01"] * 3),
    "t": pd.date_range("2024-03-31", periods=3, freq="90min", tz="Europe/Paris"), "v": [0.5, 1.5, 2.5]})
`
	in := filepath.Join(t.TempDir(), "in")
	runPython(t, modules, start+`df.to_csv(sys.argv[1] + ".csv", index=False)
for engine in "pyarrow", "fastparquet":
    df.to_parquet(sys.argv[1] + engine, engine=engine)`, in)
	out := runPython(t, modules, start+`for engine in "pyarrow", "fastparquet":
    for path in sys.argv[1:3]:
        ours = pd.read_parquet(path, engine=engine)
        print(len(df.merge(ours, on=["id", "name", "naive", "t"])), ours.t.dtype == df.t.dtype)
    print(len(df.merge(pd.read_parquet(sys.argv[3], engine=engine), on=["id", "name"])))
print(len(df.merge(pd.read_excel(sys.argv[4], dtype=object), on=["id", "name"])), len(df.merge(pd.read_csv(sys.argv[5]), on="id")))`,
		withResults(t, in+"pyarrow", "1-4", "a.parquet"), withResults(t, in+"fastparquet", "1-4", "a.parquet"),
		withResults(t, in+".csv", "1-2", "a.parquet"), withResults(t, in+".csv", "1-2", "a.xlsx"), withResults(t, in+"pyarrow", "1", "a.csv"))
	if want := strings.Repeat("3 True\n3 True\n3\n", 2) + "3 3\n"; out != want {
		t.Errorf("pandas says\n%s", out)
	}
}

func TestWeReadSciPysSparseMatrices(t *testing.T) {
	dir := t.TempDir()
	runPython(t, "scipy", `import sys, numpy as np, scipy.sparse as sp
dense = np.random.default_rng(1).normal(size=(12, 8)).round(2).clip(0.8) - 0.8
np.save(sys.argv[1] + "/dense.npy", dense)
for name in "csr", "csc", "coo", "bsr", "dia":
    m = sp.bsr_array(dense, blocksize=(3, 2)) if name == "bsr" else sp.coo_array(dense).asformat(name)
    sp.save_npz(f"{sys.argv[1]}/{name}.npz", m)`, dir)
	want := show(must.Have(Read(filepath.Join(dir, "dense.npy"), Options{})))
	for _, name := range []string{"csr", "csc", "coo", "bsr", "dia"} {
		table, err := Read(filepath.Join(dir, name+".npz"), Options{})
		wantTable(t, table, err, want)
	}
}

package evoae_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/internal/must"
)

const module = "github.com/evoae/evoae"

// layers is the order of docs/architecture.md. A package imports only from later
// layers, and from the packages inside it or around it.
var layers = [][]string{
	{"/cmd", "/bench", "/examples"},
	{"/internal/cli"},
	{"/serve"},
	{"/internal/results"},
	{"/report"},
	{"/study"},
	{"/onnx", "/dataset", "/internal/stats"},
	{""},
	{"/internal/train"},
	{"/internal/method"},
	{"/internal/anomaly"},
	{"/internal/descent"},
	{"/internal/driver"},
	{"/internal/rows"},
	{"/internal/model"},
	{"/internal/configure", "/internal/pruning"},
	{"/training"},
	{"/feature"},
	{"/optimize"},
	{"/internal/network", "/internal/pca", "/internal/nearest"},
	{"/internal/kmeans"},
	{"/internal/kernel"},
	{"/internal/parallel", "/internal/random", "/internal/cells", "/internal/memory", "/internal/atomicfile", "/internal/snapshot", "/internal/build", "/internal/must",
		"/internal/opaque", "/internal/setting", "/internal/metrics"},
}

func place(t *testing.T, path string) (layer int, family string) {
	path = strings.TrimPrefix(path, module)
	for layer, families := range layers {
		for _, family := range families {
			if path == family || family != "" && strings.HasPrefix(path, family+"/") {
				return layer, family
			}
		}
	}
	t.Fatalf("the package %s has no place among the layers", path)
	return 0, ""
}

func goList(t *testing.T, args ...string) []string {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("there is no go command")
	}
	output := must.Get(exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output())(t)
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestImportsPointDown(t *testing.T) {
	// These know nothing of what stands below them.
	strangers := map[string][]string{
		"/feature": {"/optimize", "/internal/network"}, "/optimize": {"/internal/network"},
		"/dataset": {"", "/internal/train"}, "/onnx": {"/internal/train"}, "/report": {"/internal/train"},
		"/internal/driver": {"/internal/network", "/internal/rows"}, "/internal/rows": {"/internal/network"},
		"/internal/anomaly": {"/internal/descent", "/internal/driver"}, "/internal/network": {"/optimize"},
	}
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(line)
		layer, family := place(t, paths[0])
		for _, path := range paths[1:] {
			if !strings.HasPrefix(path, module) {
				continue
			}
			if methods := module + "/internal/method/"; strings.HasPrefix(paths[0], methods) && strings.HasPrefix(path, methods) && !strings.HasPrefix(path, methods+"internal/") {
				t.Errorf("the method %s imports the method %s", paths[0], path)
			}
			if below, other := place(t, path); other != family && below <= layer || slices.Contains(strangers[family], other) {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}

func TestAServiceLinksLittle(t *testing.T) {
	heavy := []string{"plot", "cobra", "pflag", "mpb", "parquet", "excelize", "protobuf", "net/http", "html/template", "image/png"}
	for _, path := range goList(t, "-deps", ".") {
		if slices.ContainsFunc(heavy, func(name string) bool { return strings.Contains(path, name) }) {
			t.Errorf("the root package links %s", path)
		}
	}
}

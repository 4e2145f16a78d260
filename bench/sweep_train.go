package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/opaque"
	"github.com/evoae/evoae/optimize"
)

// A discipline is a kind of training: its usual job, and its peer.
type discipline struct {
	usual workload
	scope scope
	// config has a budget of some tenths of a second at most on the usual job.
	config evoae.Config
	peer   func(s *sweep, c cell, trained *evoae.Model) yardstick
}

var (
	okada  = workload{rows: 100, columns: 64, hidden: []int{32}, sparseHidden: []int{32}}
	stack  = workload{rows: 4000, columns: 32, hidden: []int{64, 64, 8}, sparseHidden: []int{250, 100, 30}}
	scaled = fmt.Sprint(greatest)

	searching   = discipline{okada, allTables, evoae.Config{Evaluations: 10_000, Scale: scaled}, (*sweep).swarmPeer}
	miniBatches = discipline{stack, allTables, evoae.Config{Epochs: 30}, (*sweep).descentPeer}
	fullBatches = discipline{
		workload{rows: 1000, columns: 100, hidden: []int{50}, sparseHidden: []int{100}},
		allTables, evoae.Config{Evaluations: 200, Scale: scaled}, (*sweep).descentPeer,
	}
)

// ownDisciplines has the methods that are unlike others of their kind.
var ownDisciplines = map[string]discipline{
	"adam":    {stack, allTables.with(pruned).inEveryFormat(), miniBatches.config, miniBatches.peer},
	"cma-es":  {okada, allTables, evoae.Config{Evaluations: 3000, Scale: scaled}, (*sweep).cmaesPeer},
	"node-es": {stack, allTables, evoae.Config{Epochs: 5}, (*sweep).mutationPeer},
}

func disciplineOf(m evoae.Method) discipline {
	switch own, found := ownDisciplines[m.Name]; {
	case found:
		return own
	case !m.Gradient:
		return searching
	case slices.ContainsFunc(m.Settings, func(s optimize.Setting) bool { return s.Name == "batch" && s.Default == 0 }):
		return fullBatches
	}
	return miniBatches
}

// trainingTasks has every method, every task, and the options that change the work.
func trainingTasks() (tasks []*task) {
	for _, m := range evoae.Methods() {
		d := disciplineOf(m)
		d.config.Method = m.Name
		tasks = append(tasks, d.task(m.Name))
	}
	// Nearly all steps are those of fine-tuning, whose batches have 256 rows.
	finetuning := evoae.Config{Method: "adam", Generations: 1, Finetune: true, Set: map[string]float64{"batch": 256, "finetune-epochs": 40}}
	simdTables := denseTables
	simdTables.simdOnly = true
	return append(tasks,
		discipline{stack, allTables, finetuning, (*sweep).descentPeer}.task("finetune"),
		discipline{workload{rows: 2000, columns: 32}, allTables, evoae.Config{Task: "anomaly"}, (*sweep).anomalyPeer}.task("anomaly"),
		discipline{
			workload{rows: 2000, columns: 32, kind: withAnomalies}, denseTables, evoae.Config{Task: "anomaly", Anomalous: "bad"}, (*sweep).treesPeer,
		}.task("train-anomalous"),
		discipline{
			workload{rows: 1500, columns: 16, kind: withGaps, hidden: []int{96, 96, 96}}, denseTables, evoae.Config{Task: "fill", Epochs: 40}, (*sweep).maskedPeer,
		}.task("train-fill"),
		discipline{workload{rows: 5000, columns: 8, kind: inTime}, denseTables, evoae.Config{Task: "series"}, (*sweep).seriesPeer}.task("train-series"),
		discipline{
			workload{rows: 8000, columns: 32, hidden: []int{64, 64, 11}}, simdTables, evoae.Config{Bytes: 4, Epochs: 5}, (*sweep).bytesPeer,
		}.task("train-bytes"),
		discipline{photos(36, 32, 32), allImages, evoae.Config{Network: "conv", Epochs: 10}, (*sweep).convolutionPeer}.task("train-conv"),
		discipline{photos(36, 32, 32), allImages, evoae.Config{Task: "denoise", Epochs: 8}, (*sweep).denoiserPeer}.task("train-denoise"),
	)
}

func (d discipline) task(name string) *task {
	return &task{name, d.usual, twoWays, d.scope, d.prepare}
}

// configFor keeps the budget when the data grows, so that the job grows with it.
func (d discipline) configFor(c cell) evoae.Config {
	config := d.config
	config.Hidden, config.Sparsity = c.data.hidden, c.data.sparsity
	if c.data.kind == mostlyZero {
		config.Scale = c.data.scale()
	}
	switch {
	case c.size == tiny.name && c.data.kind != inColour:
		config.Evaluations, config.Epochs = 30*config.Evaluations, 30*config.Epochs
	case c.family == portable:
		config.Evaluations, config.Epochs = config.Evaluations/5, (config.Epochs+4)/5
	}
	return config
}

func (d discipline) prepare(s *sweep, c cell) (trial, error) {
	config := d.configFor(c)
	labelled := config.Finetune || config.Anomalous != ""
	if c.way == commandLine {
		return d.prepareProcess(s, c, config, labelled), nil
	}
	var trained *evoae.Model
	table, err := c.data.table(labelled)
	return trial{
		call:      func() (err error) { trained, err = evoae.Train(s.Context(), table, config); return err },
		yardstick: func() yardstick { return d.peer(s, c, trained) },
	}, err
}

func (d discipline) prepareProcess(s *sweep, c cell, config evoae.Config, labelled bool) (t trial) {
	data := s.dataFile(c)
	t.args = []any{"train", data, "-o", s.path("model")}
	for name, value := range configure.Values(&config) {
		t.args = append(t.args, "--"+strings.Replace(name, "set.", "set=", 1)+"="+value)
	}
	if labelled {
		t.args = append(t.args, "--labels", s.labelsFile(c.data))
	}
	t.yardstick = func() yardstick {
		trained, err := evoae.Load(s.path("model"))
		if s.fail(err); err != nil {
			return yardstick{}
		}
		return d.peer(s, c, trained).plus(s.peer("read", data))
	}
	return t
}

// setting returns what a training resolved a setting to, or 0.
func setting(trained *evoae.Model, name string) float64 {
	var settings map[string]string
	_ = json.Unmarshal(trained.Describe().Training.Settings, &settings) // evoae wrote them.
	value, _ := strconv.ParseFloat(settings[name], 64)
	return value
}

func searchFlags(c cell, trained *evoae.Model) []any {
	t := trained.Describe().Training
	return []any{"--rows", c.data.rows, "--inputs", c.data.columns, "--hidden", trained.CodeSize(), "--population", t.Evaluations / int64(t.Generations)}
}

// swarmPeer is JAX's cheapest search, whatever the method: a swarm that draws two
// random numbers a particle. Drawing for each gene makes JAX several times slower.
func (s *sweep) swarmPeer(c cell, trained *evoae.Model) yardstick {
	args := append([]any{"pso", "--brief"}, searchFlags(c, trained)...)
	perMillion := s.remember(args, func() (float64, error) { return s.peers.figure("seconds_per_million", args...) })
	return yardstick{"JAX", perMillion * float64(trained.Describe().Training.Evaluations) / 1e6}
}

// cmaesPeer is the faster of pycma and of JAX, whose covariance matrix is diagonal even where evoae's is full.
func (s *sweep) cmaesPeer(c cell, trained *evoae.Model) yardstick {
	seconds := func(job string) float64 {
		return s.peer(append([]any{job}, searchFlags(c, trained)...)...) * float64(trained.Describe().Training.Generations)
	}
	return faster(yardstick{"JAX", seconds("cmaes")}, yardstick{"pycma", seconds("pycma")})
}

// descentJob is a step of JAX on a network of the cell's widths.
func descentJob(c cell, trained *evoae.Model, flags ...any) []any {
	args := []any{"descend", c.data.columns}
	for _, width := range c.data.hidden {
		args = append(args, width)
	}
	args = append(args, "--rows", c.data.rows, "--batch", min(int(setting(trained, "set.batch")), c.data.rows))
	if setting(trained, "set.whitening") > 0 {
		args = append(args, "--whiten")
	}
	return slices.Clip(append(args, flags...))
}

// gradients is JAX's time for as many as evoae took: network after network, or all at once if that is faster.
func (s *sweep) gradients(job []any, trained *evoae.Model) float64 {
	t := trained.Describe().Training
	step := s.peer(job...)
	if together := t.Curve[0].Gradients; together > 1 {
		step = min(step, s.peer(append(job, "--members", together)...)/float64(together))
	}
	return step * float64(t.Gradients)
}

// descentPeer is JAX taking as many gradient steps of the same network, and as many
// losses beside them. It neither recombines nor prunes, fits PCA or checks held-out rows.
func (s *sweep) descentPeer(c cell, trained *evoae.Model) yardstick {
	d := trained.Describe()
	flags := []any{"--activation", d.Layers[0].Activation}
	if d.Tied {
		flags = append(flags, "--tied")
	}
	job := descentJob(c, trained, flags...)
	y := yardstick{"JAX", s.gradients(job, trained)}
	if losses := d.Training.Evaluations - d.Training.Gradients; losses > 0 {
		y.time += s.peer(append(job, "--loss-only")...) * float64(losses)
	}
	return y
}

// mutationPeer is JAX taking as many steps of node-es with as many mutants, whose noise it draws only once.
func (s *sweep) mutationPeer(c cell, trained *evoae.Model) yardstick {
	d := trained.Describe()
	job := descentJob(c, trained, "--activation", d.Layers[0].Activation, "--mutants", setting(trained, "population"))
	return yardstick{"JAX", s.peer(job...) * float64(d.Training.Generations)}
}

// maskedPeer is JAX taking as many steps of the same masked networks. It makes no linear
// estimates of the hidden cells, and does not measure the result.
func (s *sweep) maskedPeer(c cell, trained *evoae.Model) yardstick {
	return yardstick{"JAX", s.gradients(descentJob(c, trained, "--masked"), trained)}
}

// bytesPeer is JAX taking as many steps of the network, and FAISS fitting three like quantisers. It does not compare them.
func (s *sweep) bytesPeer(c cell, trained *evoae.Model) yardstick {
	quantisers := s.peer("quantise", s.rawFile(c.data), "--inputs", c.data.columns, "--size", trained.CodeSize(), "--code", c.data.hidden[len(c.data.hidden)-1])
	return yardstick{"JAX + FAISS", s.gradients(descentJob(c, trained), trained) + quantisers}
}

// anomalyPeer is PyOD's autoencoder, whose time is proportional to the rows.
func (s *sweep) anomalyPeer(c cell, _ *evoae.Model) yardstick {
	rows := min(c.data.rows, 512)
	return yardstick{"PyOD", s.peer("detect", "--rows", rows, "--inputs", c.data.columns) * float64(c.data.rows) / float64(rows)}
}

// treesPeer is another algorithm for the same job: extra trees, which only classify, and set no threshold.
func (s *sweep) treesPeer(c cell, _ *evoae.Model) yardstick {
	return yardstick{"scikit-learn", s.peer("trees", s.rawFile(c.data), s.labelsFile(c.data), "--threads", c.threads)}
}

// seriesJob is FAISS and NumPy on windows of a model's shapes. They know no baselines, weights or levels.
func (s *sweep) seriesJob(c cell, m *evoae.Model) []any {
	args := []any{"series", s.rawFile(c.data)}
	for _, a := range model.Find[*model.Series](stored(m)).Autoencoders {
		args = append(args, fmt.Sprintf("%d,%d,%d,%d", a.Steps, a.Span, a.Centres, a.Rank))
	}
	return append(args, "--inputs", c.data.columns)
}

func (s *sweep) seriesPeer(c cell, trained *evoae.Model) yardstick {
	return yardstick{"FAISS", s.peer(append(s.seriesJob(c, trained), "--fit")...)}
}

func (s *sweep) convolutionPeer(_ cell, trained *evoae.Model) yardstick {
	return s.torchSteps(trained, stored(trained).Members[0], int(setting(trained, "set.batch")))
}

// denoiserPeer takes crops as the denoiser's training does.
func (s *sweep) denoiserPeer(_ cell, trained *evoae.Model) yardstick {
	const side, crops = 32, 16
	member, image := stored(trained).Members[0], trained.Schema().Image
	member.Architecture = member.Architecture.Resized(min(image.Height, side), min(image.Width, side))
	return s.torchSteps(trained, member, crops)
}

// torchSteps is PyTorch taking as many AdamW steps of the same network on a ready batch, in the faster
// of float32 and bfloat16. It neither moves images nor whitens, checks held-out images or sets a threshold.
func (s *sweep) torchSteps(trained *evoae.Model, member model.Member, batch int) yardstick {
	inputs := member.Architecture.Inputs
	step := s.remember([]any{"convolve", batch, inputs, len(member.Parameters)}, func() (float64, error) {
		if err := writeConvJob(s.path("job"), member, slices.Repeat([]float32{0.5}, batch*inputs), false); err != nil {
			return 0, err
		}
		return s.peers.figure("seconds", "convolve", s.path("job"))
	})
	return yardstick{"PyTorch", step * float64(trained.Describe().Training.Gradients)}
}

func stored(m *evoae.Model) *model.Model { return (*opaque.Open(m)).Model() }

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/optimize"
)

// A discipline is a kind of training: its usual job, and its peer.
type discipline struct {
	usual workload
	// config has a budget of some tenths of a second on the usual job.
	config evoae.Config
	peer   func(s *sweep, c cell, trained *evoae.Model) (yardstick, error)
}

var (
	// The usual search is Okada's.
	searching = discipline{
		workload{rows: 100, columns: 64, hidden: []int{32}, sparseHidden: []int{32}},
		evoae.Config{Evaluations: 10_000, Scale: fmt.Sprint(greatest)}, (*sweep).searchPeer,
	}
	fullBatches = discipline{
		workload{rows: 1000, columns: 100, hidden: []int{50}, sparseHidden: []int{100}},
		evoae.Config{Evaluations: 200, Scale: fmt.Sprint(greatest)}, (*sweep).descentPeer,
	}
	miniBatches = discipline{
		workload{rows: 4000, columns: 32, hidden: []int{64, 64, 8}, sparseHidden: []int{250, 100, 30}},
		evoae.Config{Epochs: 30}, (*sweep).descentPeer,
	}
	detecting = discipline{workload{rows: 2000, columns: 32}, evoae.Config{Task: "anomaly"}, (*sweep).anomalyPeer}
)

func disciplineOf(m evoae.Method) discipline {
	switch {
	case !m.Gradient:
		return searching
	case slices.ContainsFunc(m.Settings, func(s optimize.Setting) bool { return s.Name == "batch" && s.Default == 0 }):
		return fullBatches
	}
	return miniBatches
}

// trainingTasks has every method, and the options that change the work.
func trainingTasks() (tasks []*task) {
	for _, m := range evoae.Methods() {
		d := disciplineOf(m)
		d.config.Method = m.Name
		tasks = append(tasks, d.task(m.Name))
	}
	for _, t := range tasks {
		if t.name == "adam" {
			t.everyFormat, t.extra = true, []size{pruned}
		}
	}
	// Nearly all steps are those of fine-tuning, whose batches have 256 rows.
	finetuning := miniBatches
	finetuning.config = evoae.Config{Method: "adam", Generations: 1, Finetune: true, Set: map[string]float64{"batch": 256, "finetune-epochs": 40}}
	return append(tasks, finetuning.task("finetune"), detecting.task("anomaly"))
}

func (d discipline) task(name string) *task {
	return &task{name: name, usual: d.usual, ways: []string{commandLine, onTable}, prepare: d.prepare}
}

// configFor keeps the budget when the data grows, so that the job grows with it.
func (d discipline) configFor(c cell) evoae.Config {
	config := d.config
	config.Hidden, config.Sparsity = c.data.hidden, c.data.sparsity
	if c.data.sparse {
		config.Scale = c.data.scale()
	}
	switch {
	case c.size == tiny.name:
		config.Evaluations, config.Epochs = 30*config.Evaluations, 30*config.Epochs
	case c.family == "portable":
		config.Evaluations, config.Epochs = config.Evaluations/5, config.Epochs/5
	}
	return config
}

func (d discipline) prepare(s *sweep, c cell) (trial, error) {
	config := d.configFor(c)
	if c.way == commandLine {
		return d.prepareProcess(s, c, config)
	}
	var trained *evoae.Model
	table, err := c.data.table(config.Finetune)
	return trial{
		call:      func() (err error) { trained, err = evoae.Train(s.Context(), table, config); return err },
		yardstick: func() (yardstick, error) { return d.peer(s, c, trained) },
	}, err
}

func (d discipline) prepareProcess(s *sweep, c cell, config evoae.Config) (t trial, err error) {
	data, err := s.dataFile(c)
	t.args = []any{"train", data, "-o", s.path("model")}
	for name, value := range configure.Values(&config) {
		t.args = append(t.args, "--"+strings.Replace(name, "set.", "set=", 1)+"="+value)
	}
	if config.Finetune && err == nil {
		var labels string
		labels, err = s.labelsFile(c.data)
		t.args = append(t.args, "--labels", labels)
	}
	t.yardstick = func() (yardstick, error) {
		trained, err := evoae.Load(s.path("model"))
		if err != nil {
			return yardstick{}, err
		}
		y, err := d.peer(s, c, trained)
		reading, failure := s.peers.seconds("read", data)
		y.time += reading
		return y, errors.Join(err, failure)
	}
	return t, err
}

// searchPeer is JAX's cheapest search, whatever the method: a swarm that draws two
// random numbers a particle. Drawing for each gene makes JAX several times slower.
func (s *sweep) searchPeer(c cell, trained *evoae.Model) (yardstick, error) {
	t := trained.Describe().Training
	perMillion, err := s.peers.figure("seconds_per_million", "pso", "--brief", "--rows", c.data.rows, "--inputs", c.data.columns,
		"--hidden", trained.CodeSize(), "--population", t.Evaluations/int64(t.Generations))
	return yardstick{"JAX", perMillion * float64(t.Evaluations) / 1e6}, err
}

// descentPeer is JAX taking as many gradient steps of the same network, and as many
// losses beside them. It neither recombines nor prunes, fits PCA or checks held-out rows.
func (s *sweep) descentPeer(c cell, trained *evoae.Model) (y yardstick, err error) {
	d := trained.Describe()
	var settings map[string]string
	if err := json.Unmarshal(d.Training.Settings, &settings); err != nil {
		return y, err
	}
	batch, _ := strconv.Atoi(settings["set.batch"])
	args := []any{"descend", "--rows", c.data.rows, "--batch", min(batch, c.data.rows), "--activation", d.Layers[0].Activation, "--widths", d.Inputs}
	for _, width := range c.data.hidden {
		args = append(args, width)
	}
	if d.Tied {
		args = append(args, "--tied")
	}
	if power := settings["set.whitening"]; power != "" && power != "0" {
		args = append(args, "--whiten")
	}
	gradients, losses := d.Training.Gradients, max(d.Training.Evaluations-d.Training.Gradients, 0)
	together := d.Training.Curve[0].Gradients // those of the first step
	step, err := s.peers.seconds(append(args, "--members", 1)...)
	if together > 1 && err == nil {
		var vectorised float64
		vectorised, err = s.peers.seconds(append(args, "--members", together)...)
		step = min(step, vectorised/float64(together))
	}
	y = yardstick{"JAX", step * float64(gradients)}
	if losses > 0 && err == nil {
		step, err = s.peers.seconds(append(args, "--loss-only")...)
		y.time += step * float64(losses)
	}
	return y, err
}

// anomalyPeer is PyOD's autoencoder, whose time is proportional to the rows.
func (s *sweep) anomalyPeer(c cell, _ *evoae.Model) (yardstick, error) {
	rows := min(c.data.rows, 512)
	seconds, err := s.peers.seconds("detect", "--rows", rows, "--inputs", c.data.columns)
	return yardstick{"PyOD", seconds * float64(c.data.rows) / float64(rows)}, err
}

package train

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/classifier"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/opaque"
	"github.com/evoae/evoae/training"
)

// A job is a request that has been checked, with its plans.
type job struct {
	*method.Request
	task       method.Task
	plan       method.Plan
	classifier *classifier.Plan
	// fromDigest identifies Config.From.
	fromDigest string
}

// Resolve checks c against the table, and returns it with every default filled
// in. It finds what Train would refuse, without training.
func Resolve(t *feature.Table, c training.Config) (training.Config, error) {
	j, err := resolve(t, c, current)
	if err != nil {
		return c, err
	}
	return *j.Resolved, nil
}

func resolve(t *feature.Table, c training.Config, rules dataRules) (*job, error) {
	task, m, err := choose(&c)
	if err = cmp.Or(err, kernel.Check()); err != nil {
		return nil, err
	}
	if t == nil {
		return nil, errors.New("there is no table to train on")
	}
	resolved := c
	resolved.Method, resolved.Set = m.Name, map[string]float64{}
	maps.Copy(resolved.Set, c.Set)
	r := &method.Request{Config: &c, Resolved: &resolved, Table: t, Validation: c.Validation, Origin: rules.origin}
	j := &job{Request: r, task: task}
	if c.From != nil {
		if j.fromDigest, err = readFrom(r); err != nil {
			return nil, err
		}
		if earlier := cmp.Or(r.From.Training.Task, task.Name); earlier != task.Name {
			r.Note("the model of `from` was trained for `task=%s`, and this one is for `task=%s`: it takes over only the columns and the first network", earlier, task.Name)
		}
	}
	if m.Gradient && r.Binary() {
		return nil, needsGradients(task, m, "the step activation")
	}
	if err := chooseRows(r, task, m, rules); err != nil {
		return nil, err
	}
	if r.Classes, err = countClasses(r, task); err != nil {
		return nil, err
	}
	if j.plan, err = m.Resolve(r); err != nil {
		return nil, err
	}
	j.classifier, err = classifier.Resolve(r, m.Name == task.Auto.Name)
	return j, err
}

// chooseRows fits the schema to the rows that the task trains on.
func chooseRows(r *method.Request, task method.Task, m method.Method, rules dataRules) (err error) {
	if task.Select != nil {
		err = task.Select(r)
	}
	if err == nil && r.Schema == nil {
		options := configure.FeatureOptions(r.Config)
		if strings.EqualFold(cmp.Or(options.Scale, "auto"), "auto") && r.Table.Image() == nil {
			options.Scale = task.TableScale
		}
		r.Schema, err = rules.fitSchema(r.Table, options)
	}
	if err == nil && task.Reserve != nil {
		err = task.Reserve(r, m)
	}
	return err
}

// countClasses returns 0 if the model gets no classifier.
func countClasses(r *method.Request, task method.Task) (int, error) {
	if c := r.Config; !task.Classifies {
		if c.Label != "" && c.Normal == "" && c.Anomalous == "" {
			r.Note("`task=%s` trains no classifier, so `label` only keeps its column out of the inputs", task.Name)
		}
		return 0, nil
	}
	labels, err := r.Schema.LabelTexts(r.Table)
	switch classes := r.Schema.Classes; {
	case labels == nil || err != nil:
		return 0, err
	case len(classes) > 1 || r.Origin == 1:
		return len(classes), nil
	case r.Config.Label == "" && (opaque.Open(r.Table).OwnLabel != "" || opaque.Open(r.Table).SidePaths != nil):
		return 0, nil // The data brought its labels along, and nobody asked for a classifier.
	default:
		return 0, configure.Errorf("label", "a classifier needs two classes, and the labels hold only %s; if those rows are known anomalies, use `task=anomaly` with `anomalous`",
			cells.QuoteList(classes))
	}
}

// readFrom takes over the earlier model and its schema, and returns its digest.
func readFrom(r *method.Request) (digest string, err error) {
	var file bytes.Buffer
	if _, err = r.Config.From.WriteTo(&file); err == nil {
		digest = fmt.Sprintf("%x", sha256.Sum256(file.Bytes()))
		r.From, err = model.Read(&file)
	}
	if err != nil {
		return "", fmt.Errorf("the model to start from: %w", err)
	}
	if r.FromSetting("bytes") != "" {
		return "", configure.Errorf("from", "a model of `bytes` cannot be trained further")
	}
	// Repeating the earlier command line is fine; changing how columns are read is not.
	given := configure.Values(r.Config)
	for _, name := range []string{"scale", "ignore", "id", "missing", "not-missing", "type"} {
		if value := given[name]; value != "" && value != r.FromSetting(name) && (name != "scale" || value != r.From.Schema.Scale) {
			return "", configure.Errorf(name, "the model of `from` decides how columns are read and scaled; leave `%s` out", name)
		}
	}
	r.Schema, err = r.From.Schema.WithLabels(r.Table, r.Config.Label)
	return digest, err
}

// Package results declares what a study finds. Package study has an alias of each type
// here, so a program need not import this one; it is where the fields are documented.
package results

import (
	"cmp"
	"slices"
	"strings"
)

// FormatVersion is the version of the files that a study writes.
const FormatVersion = 1

// Results is everything that a study found. It is stored as summary.json.
type Results struct {
	Format  int    `json:"format"`
	Version string `json:"version"` // of the product that wrote the summary
	Title   string `json:"title"`
	// Metric is the study's metric, or the name of its own.
	Metric string `json:"metric"`
	// Measure is the metric on the test rows, which ranks the variants.
	Measure        Measure `json:"measure"`
	HigherIsBetter bool    `json:"higher_is_better,omitempty"`
	// Splits is the number of splits of each data set, if there are several.
	Splits int `json:"splits,omitempty"`
	// SameStart says that the runs of one number started from the same weights.
	SameStart bool `json:"same_start,omitempty"`
	// Data describes the first data set, and DataSets all of them if there are several.
	Data        Data         `json:"data"`
	DataSets    []Data       `json:"data_sets,omitempty"`
	Variants    []Variant    `json:"variants"`
	Comparisons []Comparison `json:"comparisons"`
	// Rankings compare the methods across several data sets.
	Rankings []Ranking `json:"rankings,omitempty"`
	// Findings say in plain words what the numbers support, a sentence or two each.
	Findings []string `json:"findings"`
	// Claims are set when the study reproduces a paper. They also stand in Tables.
	Claims []Claim `json:"claims,omitempty"`

	// Tables, Charts and Sheets are ready to be shown, in order of importance.
	Tables []Table `json:"-"`
	Charts []Chart `json:"-"`
	Sheets []Sheet `json:"-"`

	// SweptKeys are the keys of the study-wide sweep.
	SweptKeys []string `json:"-"`
}

// Failures counts the runs that failed.
func (r *Results) Failures() (count int) {
	for _, v := range r.Variants {
		if !v.Tuned {
			count += len(v.Runs) - len(v.Finished())
		}
	}
	return count
}

// Groups lists the groups within which variants are compared.
func (r *Results) Groups() (groups []string) {
	for _, v := range r.Variants {
		if !v.Baseline && !slices.Contains(groups, v.Group) {
			groups = append(groups, v.Group)
		}
	}
	return groups
}

// Members returns the variants of a group, and the baselines that they are compared with.
func (r *Results) Members(group string) (members []*Variant) {
	for i := range r.Variants {
		if v := &r.Variants[i]; !v.Baseline && v.Group == group || slices.Contains(v.Groups, group) {
			members = append(members, v)
		}
	}
	return members
}

// NameIn returns a variant's name without what its group says.
func (r *Results) NameIn(group string, v *Variant) string {
	if !v.Baseline {
		return strings.TrimSuffix(v.Name, " "+group)
	}
	if slices.ContainsFunc(r.Members(group), func(other *Variant) bool { return other != v && other.Label == v.Label }) {
		return strings.TrimSuffix(v.Name, " data="+v.Data)
	}
	return v.Label
}

// ErrorMetric is the metric of the measures whose names end in "error".
func (r *Results) ErrorMetric() string {
	if r.Measure == TestError {
		return r.Metric
	}
	return "mse"
}

// Describe names a measure in words, such as "test MSE".
func (r *Results) Describe(m Measure) string {
	part, kind, _ := strings.Cut(string(m), "_")
	switch kind {
	case "error":
		kind = strings.ToUpper(r.ErrorMetric())
	case "roc_auc":
		kind = "ROC-AUC"
	}
	return strings.TrimSpace(part + " " + strings.ReplaceAll(kind, "_", " "))
}

// Data describes the rows of a data set. Of several splits, it describes the first.
type Data struct {
	Name           string `json:"name"`
	Checksum       string `json:"checksum"` // SHA-256 of the rows in use
	Inputs         int    `json:"inputs"`
	TrainRows      int    `json:"train_rows"`
	ValidationRows int    `json:"validation_rows"`
	TestRows       int    `json:"test_rows"`
	// RepeatedRows counts the test rows whose inputs equal a training row's.
	RepeatedRows int `json:"repeated_rows"`
}

// A Variant is one method with one choice of settings, and its runs.
type Variant struct {
	// Name is unique in the study, such as "pso population=50".
	Name   string `json:"name"`
	Method string `json:"method"`
	// Label is the name without the swept values.
	Label string `json:"label"`
	// Data names the data set, if the study has several.
	Data string `json:"data,omitempty"`
	// Group holds that name and the values of the study-wide sweeps, such as "generations=100".
	// Variants are compared within their group. A baseline has none, and lists its Groups.
	Group  string   `json:"group,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// Swept holds the value of each swept setting.
	Swept map[string]string `json:"swept,omitempty"`
	// Baseline marks the variants that the study added by itself.
	Baseline bool `json:"baseline,omitempty"`
	// Compared is false for the variants that lost their sweep on the validation rows.
	Compared bool `json:"compared"`
	// Tuned marks a sweep's winner over several splits. It has no runs of its own: for each
	// split, it lists those of the variant that won on that split's validation rows.
	Tuned bool `json:"tuned,omitempty"`
	// Network, Loss and Budget describe the settings on which a fair comparison agrees.
	Network string `json:"network,omitempty"`
	Loss    string `json:"loss,omitempty"`
	Budget  string `json:"budget,omitempty"`
	// Caveat is what a reader must know about the method to judge the comparison.
	Caveat string `json:"caveat,omitempty"`
	// Summaries holds the statistics of each measure over the finished runs.
	Summaries map[Measure]Summary `json:"summaries"`
	Runs      []Outcome           `json:"runs"`

	// Deterministic says that the method draws nothing at random, and so runs once.
	Deterministic bool `json:"-"`
	// BaselineOf names the variants that have a baseline's size.
	BaselineOf []string `json:"-"`
}

// Finished returns the runs that did not fail.
func (v Variant) Finished() []Outcome {
	return slices.DeleteFunc(slices.Clone(v.Runs), func(o Outcome) bool { return o.Failure != "" })
}

// BestRun returns the finished run with the lowest training error on the first split.
func (v Variant) BestRun() (_ Outcome, found bool) {
	runs := slices.DeleteFunc(v.Finished(), func(o Outcome) bool { return o.Split > 1 })
	if len(runs) == 0 {
		return Outcome{}, false
	}
	return slices.MinFunc(runs, func(a, b Outcome) int { return cmp.Compare(a.Measures[TrainError], b.Measures[TrainError]) }), true
}

// Values returns one measure of each run that has it. Failed runs have none.
func (v Variant) Values(m Measure) []float64 {
	var values []float64
	for _, run := range v.Runs {
		if value, ok := run.Measures[m]; ok {
			values = append(values, value)
		}
	}
	return values
}

// An Outcome is the result of one run.
type Outcome struct {
	Format int `json:"format"`
	// ID is a digest of the run's rows and settings. It names the run's files.
	ID      string `json:"id"`
	Run     int    `json:"run"`             // from 1
	Split   int    `json:"split,omitempty"` // from 1, if there are several
	Seed    uint64 `json:"seed"`
	Version string `json:"version"`
	Kernel  string `json:"kernel"`
	Threads int    `json:"threads"`
	// Failure says why the run failed, and is empty if it finished.
	Failure string `json:"failure,omitempty"`
	// Settings are the training settings with every default filled in.
	Settings map[string]string   `json:"settings,omitempty"`
	Measures map[Measure]float64 `json:"measures,omitempty"`
	// Curve is the training loss over the run. The mean row and PCA have none.
	Curve []Point `json:"curve,omitempty"`
}

// A Point is one step of a learning curve.
type Point struct {
	// Evaluations counts the networks scored so far. A gradient step scores one, on its batch.
	Evaluations float64 `json:"evaluations"`
	Seconds     float64 `json:"seconds"`
	Loss        float64 `json:"loss"`
	// Layer is the layer in training, from 0, in a layer-wise run.
	Layer int `json:"layer,omitempty"`
}

// A Measure names a number that a run yields. It is also its column in results.csv.
type Measure string

// The measures. Errors are in the study's metric; accuracies and ZeroShare are shares of 1.
// Other metrics follow the same pattern, as in "test_roc_auc".
const (
	TrainError         Measure = "train_error"
	ValidationError    Measure = "validation_error"
	TestError          Measure = "test_error"
	TrainAccuracy      Measure = "train_accuracy"
	ValidationAccuracy Measure = "validation_accuracy"
	TestAccuracy       Measure = "test_accuracy"
	ZeroShare          Measure = "zero_share"
	Seconds            Measure = "seconds"
	Evaluations        Measure = "evaluations"
	GradientSteps      Measure = "gradient_steps"
)

// On returns the same measure on the "train", "validation" or "test" rows.
func (m Measure) On(part string) Measure {
	_, kind, _ := strings.Cut(string(m), "_")
	return Measure(part + "_" + kind)
}

// A Summary describes one measure over a variant's runs.
type Summary struct {
	Runs   int     `json:"runs"`
	Best   float64 `json:"best"`
	Worst  float64 `json:"worst"`
	Mean   float64 `json:"mean"`
	Median float64 `json:"median"`
	// Low and High bound the 95% confidence interval of the mean. With one run, both are the mean.
	Low  float64 `json:"ci_low"`
	High float64 `json:"ci_high"`
}

// A Comparison is a two-sided test between two variants on the study's measure.
type Comparison struct {
	Group string `json:"group,omitempty"`
	// A has the better mean, or across data sets the better mean rank.
	A string `json:"a"`
	B string `json:"b"`
	// Test is "rank-sum", or "sign" against the mean row or PCA, whose results do not vary.
	// It is "signed-rank" for equal starts and across data sets, and "resampled t" over several splits.
	Test string `json:"test"`
	// P is the test's p-value, and Holm that value corrected for the group's other tests of its kind.
	P    float64 `json:"p"`
	Holm float64 `json:"p_holm"`
	// Effect is the chance that a run of A beats a run of B, ties counting half. Where results
	// come in pairs, it is the share of the starts, splits or data sets on which A wins.
	Effect  float64 `json:"effect"`
	Verdict Verdict `json:"verdict"`

	// SmallestP is the lowest p-value that samples of these sizes can give.
	SmallestP float64 `json:"-"`
}

// A Ranking compares the methods across data sets, for one value of the study-wide sweep.
type Ranking struct {
	Group string `json:"group,omitempty"`
	// DataSets names those on which every method has a result.
	DataSets []string `json:"data_sets"`
	// Methods are in the order of their MeanRanks, where 1 is best.
	Methods   []string  `json:"methods"`
	MeanRanks []float64 `json:"mean_ranks"`
	// P is the p-value of Friedman's test that all methods are alike.
	P           float64      `json:"p_friedman"`
	Comparisons []Comparison `json:"comparisons"`
}

// A Verdict says what the runs show about a difference or a claim.
type Verdict string

// The verdicts, at a significance level of 5%.
const (
	Holds      Verdict = "holds"
	NotShown   Verdict = "not shown"
	Refuted    Verdict = "does not hold"
	TooFewRuns Verdict = "too few runs to tell"
)

// A Claim is one of a paper's claims, checked against the runs.
type Claim struct {
	Text     string  `json:"text"`
	Verdict  Verdict `json:"verdict"`
	Evidence string  `json:"evidence"`
	// Notes say what limits the verdict, such as a smaller budget than the paper's.
	Notes []string `json:"notes,omitempty"`
}

package study

// FormatVersion is the version of the files that a study writes.
const FormatVersion = 1

// Results is everything that a study found. It is stored as summary.json.
type Results struct {
	Format  int    `json:"format"`
	Version string `json:"version"` // of the product that wrote the summary
	Title   string `json:"title"`
	// Metric is "mse", "mae", "rmse" or "accuracy".
	Metric string `json:"metric"`
	// Measure is the measure that ranks the variants: TestError, or TestAccuracy.
	Measure     Measure      `json:"measure"`
	Data        Data         `json:"data"`
	Variants    []Variant    `json:"variants"`
	Comparisons []Comparison `json:"comparisons"`
	// Findings say in plain words what the numbers support, a sentence or two each.
	Findings []string `json:"findings"`
	// Claims are set when the study reproduces a paper. They also stand in Tables.
	Claims []Claim `json:"claims,omitempty"`

	// Tables, Charts and Sheets are ready to be shown, in order of importance.
	Tables []Table `json:"-"`
	Charts []Chart `json:"-"`
	Sheets []Sheet `json:"-"`

	groupKeys []string // the keys of the study-wide sweep
}

// Data describes the rows that every run of a study shares.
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
	// Group holds the values of the study-wide sweeps, such as "generations=100".
	// Variants are compared within their group. Baselines may serve several, and name none.
	Group string `json:"group,omitempty"`
	// Swept holds the value of each swept setting.
	Swept map[string]string `json:"swept,omitempty"`
	// Baseline marks the variants that the study added by itself.
	Baseline bool `json:"baseline,omitempty"`
	// Compared is false for the variants that lost their sweep on the validation rows.
	Compared bool `json:"compared"`
	// Network, Loss and Budget describe the settings on which a fair comparison agrees.
	Network string `json:"network,omitempty"`
	Loss    string `json:"loss,omitempty"`
	Budget  string `json:"budget,omitempty"`
	// Summaries holds the statistics of each measure over the finished runs.
	Summaries map[Measure]Summary `json:"summaries"`
	Runs      []Outcome           `json:"runs"`

	hidden []int    // the encoder's widths
	groups []string // the groups that it is compared in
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
	Run     int    `json:"run"` // from 1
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

// higherIsBetter reports which end of a measure is the good one.
func (m Measure) higherIsBetter() bool {
	return m == TrainAccuracy || m == ValidationAccuracy || m == TestAccuracy || m == ZeroShare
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

// A Comparison is a two-sided rank test between two variants on the study's measure.
type Comparison struct {
	Group string `json:"group,omitempty"`
	// A has the better mean.
	A string `json:"a"`
	B string `json:"b"`
	// Test is "rank-sum", or "sign" against the mean row or PCA, whose results do not vary.
	Test string `json:"test"`
	// P is the test's p-value, and Holm that value corrected for the group's other tests of its kind.
	P    float64 `json:"p"`
	Holm float64 `json:"p_holm"`
	// Effect is the chance that a run of A beats a run of B, ties counting half.
	Effect  float64 `json:"effect"`
	Verdict Verdict `json:"verdict"`

	smallestP float64 // that samples of these sizes can give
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
}

// A Table is text in rows and columns. Its cells are plain text, and may hold users' words.
type Table struct {
	Name   string // usable as a file name
	Title  string
	Note   string
	Header []string
	Rows   [][]string
}

// A Chart is a set of lines: a sweep, or one of a paper's figures.
type Chart struct {
	Name           string // usable as a file name
	Title          string
	XLabel, YLabel string
	// Ticks, if set, names the positions 0, 1, 2... of an axis that is not numeric.
	Ticks []string
	Lines []Line
}

// A Line is one series of a Chart. Low and High, if set, bound a band around Y.
type Line struct {
	Name            string
	X, Y, Low, High []float64
}

// A Sheet is a grid of images, such as originals above their reconstructions.
type Sheet struct {
	Name                    string // usable as a file name
	Title                   string
	Width, Height, Channels int
	Rows                    []SheetRow
}

// A SheetRow is one row of a Sheet. Each image is laid out like a row of the data, scaled to [0, 1].
type SheetRow struct {
	Label  string
	Images [][]float32
}

// Failures counts the runs that failed.
func (r *Results) Failures() int { return len(r.failureTable().Rows) }

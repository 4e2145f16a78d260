package papers

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/study/internal/analysis"
	"github.com/evoae/evoae/study/results"
)

// find returns a method's variant in a group, or nil if it has no results there.
func find(r *results.Results, method, group string) *results.Variant {
	for _, v := range analysis.Compared(r, group) {
		if v.Method == method {
			return v
		}
	}
	return nil
}

// A pair is two variants that a claim compares. Either is nil if it has no results.
type pair struct{ a, b *results.Variant }

// better checks that in every pair the first is significantly better in m.
func better(r *results.Results, text string, m results.Measure, pairs ...pair) results.Claim {
	verdicts, evidence := testPairs(r, m, pairs)
	claim := results.Claim{Text: text, Verdict: results.Holds, Evidence: evidence}
	// The weakest verdict is the claim's.
	for _, verdict := range []results.Verdict{results.TooFewRuns, results.NotShown, results.Refuted} {
		if verdicts[verdict] {
			claim.Verdict = verdict
		}
	}
	return claim
}

// alike checks that no pair differs significantly in m, though there were runs enough.
func alike(r *results.Results, text string, m results.Measure, pairs ...pair) results.Claim {
	verdicts, evidence := testPairs(r, m, pairs)
	claim := results.Claim{Text: text, Verdict: results.Holds, Evidence: evidence}
	if verdicts[results.Holds] || verdicts[results.Refuted] {
		claim.Verdict = results.Refuted
	} else if verdicts[results.TooFewRuns] {
		claim.Verdict = results.TooFewRuns
	}
	return claim
}

// testPairs returns the verdicts that the pairs get as one family of tests.
func testPairs(r *results.Results, m results.Measure, pairs []pair) (verdicts map[results.Verdict]bool, evidence string) {
	var tests []results.Comparison
	var facts []string
	for _, p := range pairs {
		if p.a != nil && p.b != nil && len(p.a.Values(m)) > 0 && len(p.b.Values(m)) > 0 {
			c := analysis.Compare(r, p.a, p.b, m)
			tests = append(tests, c)
			facts = append(facts, fmt.Sprintf("%s against %s, %s to %s (p = %s)",
				p.a.Name, r.NameIn(p.a.Group, p.b), analysis.Mean(p.a, m), analysis.Mean(p.b, m), analysis.Number(c.P)))
		}
	}
	if len(tests) == 0 {
		return map[results.Verdict]bool{results.TooFewRuns: true}, "No finished runs bear on it."
	}
	verdicts = map[results.Verdict]bool{results.TooFewRuns: len(tests) < len(pairs)}
	for _, c := range analysis.Decide(tests) {
		verdicts[c.Verdict] = true
	}
	return verdicts, "Means of " + strings.Join(facts, "; ") + "."
}

// addClaims states the claims, each with the notes that hold for all, and lists them in the first table.
func addClaims(r *results.Results, claims []results.Claim, notes []string) {
	t := results.Table{
		Name: "claims", Title: "The paper's claims", Header: []string{"claim", "verdict", "note", "evidence"},
		Note: "Two-sided tests at the 5% level. Where a claim takes several tests, its verdict uses Holm's correction.",
	}
	for _, c := range claims {
		c.Notes = slices.Concat(notes, c.Notes)
		r.Claims = append(r.Claims, c)
		t.Rows = append(t.Rows, []string{c.Text, string(c.Verdict), strings.Join(c.Notes, " "), c.Evidence})
	}
	r.Tables = slices.Insert(r.Tables, 0, t)
}

// A budget is the work that a paper spent on each of its methods.
type budget struct {
	generations []int
	runs        int // 0 if the paper does not say
}

// shortfalls says where the paper's own methods ran on less than the budget.
func (b budget) shortfalls(r *results.Results) (notes []string) {
	var generations []int
	runs := b.runs
	for _, v := range r.Variants {
		if slices.Contains([]string{"pso", "es", "ga", vlcGA, gaBP, sgd}, v.Method) && len(v.Runs) > 0 {
			count, _ := strconv.Atoi(v.Runs[0].Settings["generations"]) // Another kind of budget counts as none.
			generations, runs = analysis.AddNew(generations, count), min(runs, len(v.Finished()))
		}
	}
	slices.Sort(generations)
	if len(generations) > 0 && generations[0] < slices.Max(b.generations) &&
		slices.ContainsFunc(b.generations, func(count int) bool { return !slices.Contains(generations, count) }) {
		notes = append(notes, fmt.Sprintf("Ran on less than the paper's budget: %s generations, where it has %s.", counts(generations), counts(b.generations)))
	}
	if runs < b.runs {
		notes = append(notes, fmt.Sprintf("Rests on %d of the paper's %d runs.", runs, b.runs))
	}
	return notes
}

func counts(numbers []int) string {
	var words []string
	for _, n := range numbers {
		words = append(words, cells.Thousands(n))
	}
	return analysis.List(words)
}

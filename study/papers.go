package study

import (
	"embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed papers/*.toml
var paperFiles embed.FS

// papers lists the experiments that can be reproduced, each with what it adds to the results.
var papers = map[string]func(*Plan, *Results) error{
	"okada":  annotateOkada,
	"khan-1": fromResults(annotateVariation),
	"khan-2": fromResults(annotatePopulation),
	"khan-3": fromResults(annotateSmallComparison),
	"khan-4": fromResults(annotateFullComparison),
}

// fromResults adapts an annotation that needs neither rows nor models.
func fromResults(annotate func(*Results)) func(*Plan, *Results) error {
	return func(_ *Plan, r *Results) error {
		annotate(r)
		return nil
	}
}

// PaperFile returns the study file of a paper's experiment: "okada", or "khan-1" to "khan-4".
func PaperFile(name string) ([]byte, error) {
	if papers[name] == nil {
		return nil, fmt.Errorf("there is no experiment %q: choose okada, or khan-1 to khan-4", name)
	}
	return paperFiles.ReadFile("papers/" + name + ".toml")
}

// Paper returns the study that [PaperFile] describes. Its results also hold the paper's
// tables and figures, and whether its claims hold. Change its data, runs or budget freely.
func Paper(name string) (*Study, error) {
	text, err := PaperFile(name)
	if err != nil {
		return nil, err
	}
	s, err := parse(name, text)
	if err != nil {
		return nil, err
	}
	s.source, s.annotate = nil, papers[name]
	return s, nil
}

// find returns the first variant that matches and has a finished run, or nil.
func (r *Results) find(matches func(*Variant) bool) *Variant {
	for i := range r.Variants {
		if v := &r.Variants[i]; matches(v) && v.Summaries[TestError].Runs > 0 {
			return v
		}
	}
	return nil
}

// method returns a method's variant in a group, or nil.
func (r *Results) method(name, group string) *Variant {
	return r.find(func(v *Variant) bool { return v.Method == name && slices.Contains(v.groups, group) })
}

// A pair is two variants that a claim compares. Either is nil if it has no results.
type pair struct{ a, b *Variant }

// claimBetter checks that in every pair the first is significantly better in m.
func claimBetter(text string, m Measure, pairs ...pair) Claim {
	verdicts, evidence := testPairs(m, pairs)
	// The weakest verdict is the claim's.
	for _, verdict := range []Verdict{Refuted, NotShown, TooFewRuns} {
		if verdicts[verdict] {
			return Claim{text, verdict, evidence}
		}
	}
	return Claim{text, Holds, evidence}
}

// claimAlike checks that no pair differs significantly in m, though there were runs enough.
func claimAlike(text string, m Measure, pairs ...pair) Claim {
	verdicts, evidence := testPairs(m, pairs)
	switch {
	case verdicts[Holds] || verdicts[Refuted]:
		return Claim{text, Refuted, evidence}
	case verdicts[TooFewRuns]:
		return Claim{text, TooFewRuns, evidence}
	}
	return Claim{text, Holds, evidence}
}

// testPairs returns the verdicts that the pairs get as one family of tests.
func testPairs(m Measure, pairs []pair) (verdicts map[Verdict]bool, evidence string) {
	var tests []Comparison
	var facts []string
	for _, p := range pairs {
		if p.a != nil && p.b != nil && len(p.a.Values(m)) > 0 && len(p.b.Values(m)) > 0 {
			c := compare(p.a, p.b, m)
			tests = append(tests, c)
			facts = append(facts, fmt.Sprintf("%s against %s, %s to %s (p = %s)", p.a.Name, p.b.nameBeside(p.a), p.a.mean(m), p.b.mean(m), number(c.P)))
		}
	}
	if len(tests) == 0 {
		return map[Verdict]bool{TooFewRuns: true}, "No finished runs bear on it."
	}
	verdicts = map[Verdict]bool{TooFewRuns: len(tests) < len(pairs)}
	for _, c := range judge(tests) {
		verdicts[c.Verdict] = true
	}
	return verdicts, "Means of " + strings.Join(facts, "; ") + "."
}

// nameBeside leaves out of a name the group that it shares with the other.
func (v *Variant) nameBeside(other *Variant) string {
	return strings.TrimSuffix(v.Name, " "+other.Group)
}

// addClaims states the claims, and lists them in the first table.
func (r *Results) addClaims(claims ...Claim) {
	t := Table{
		Name: "claims", Title: "The paper's claims", Header: []string{"claim", "verdict", "evidence"},
		Note: "Two-sided rank-sum tests at the 5% level. Where a claim takes several tests, its verdict uses Holm's correction.",
	}
	for _, c := range claims {
		t.Rows = append(t.Rows, []string{c.Text, string(c.Verdict), c.Evidence})
	}
	r.Claims, r.Tables = claims, slices.Insert(r.Tables, 0, t)
}

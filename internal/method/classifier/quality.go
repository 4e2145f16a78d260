package classifier

import (
	"cmp"
	"slices"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/metrics"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
)

// testRows chooses labelled rows on which to measure the classifier, or none.
func (p *Plan) testRows(run *driver.Run, data *method.Data, result *method.Result) []int {
	const fewest, share, most, testStream = 10, 0.2, 2000, -10
	labels := data.Rows.Labels
	test, _ := rows.ByHavingLabel(labels, result.HeldOut)
	switch {
	case data.Validation != nil && hasLabels(data.Validation):
		return nil
	case p.head != nil || p.finetune == nil && result.HeldOut != nil:
		// No label has reached what the classifier reads, so any rows will do. This order gives each class its share of any start.
		order, _ := rows.ByHavingLabel(labels, rows.Shuffled(len(labels), run.Key.With(testStream)))
		seen, places := make([]float64, len(p.counts)), make([]float32, len(labels))
		for _, row := range order {
			seen[labels[row]]++
			places[row] = float32((seen[labels[row]] - 0.5) / float64(p.counts[labels[row]]))
		}
		count := min(int(share*float64(len(order))), most)
		if p.head != nil && p.head.images != nil { // It is trained only once, without them.
			const enough = 400
			count = min(count, max(enough, len(order)/25))
		}
		reach := 2 * float32(count) / float32(len(order)) // Only the start needs sorting.
		order = slices.DeleteFunc(order, func(row int) bool { return places[row] > reach })
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(places[a], places[b]) })
		test, _ = rows.ByHavingLabel(labels, rows.Partition(append(order, rows.AllBut(len(labels), order)...), data.Copies(), count)[0])
	}
	if len(test) < fewest {
		return nil
	}
	return test
}

func hasLabels(set *rows.Set) bool {
	return slices.ContainsFunc(set.Labels, func(label int32) bool { return label >= 0 })
}

// noteQuality tells how well new rows will be classified.
func (p *Plan) noteQuality(run *driver.Run, data *method.Data, final, standIn fitted, test []int) {
	const mostTrained, mostClasses = 2000, 20
	set, where := data.Validation, "validation rows"
	switch {
	case test != nil:
		set, where, final = data.Rows.Subset(test), "held-out rows", standIn
	case set == nil || !hasLabels(set):
		labelled, _ := rows.ByHavingLabel(data.Rows.Labels, rows.Range(0, data.Rows.Len()))
		set, where = data.Rows.Subset(rows.Thinned(labelled, mostTrained)), "training rows, as none is held out"
	}
	counts := metrics.NewConfusion(len(p.classes))
	counts.AddScores(set.Labels, rows.Map(run.Pool, set, len(p.classes), network.NewPredictor(final.net, final.params).Classify).Data)
	run.Note("accuracy on %d %s: %.3g%%", counts.Rows(), where, 100*counts.Accuracy())

	shown := slices.DeleteFunc(rows.Range(0, len(p.classes)), func(class int) bool { return counts.Support(class) == 0 })
	if len(shown) > mostClasses {
		run.Note("the %d of %d classes with the lowest recall:", mostClasses, len(p.classes))
		slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(counts.Recall(a), counts.Recall(b)) })
	}
	for _, class := range shown[:min(len(shown), mostClasses)] {
		run.Note("class %s: recall %.3g%% and precision %.3g%%, on %s",
			cells.Quote(p.classes[class]), 100*counts.Recall(class), 100*counts.Precision(class), cells.Counted(counts.Support(class), "row"))
	}
}

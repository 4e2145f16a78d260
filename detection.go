package evoae

import (
	"slices"
	"sort"
)

// Detection compares anomaly scores with labels.
type Detection struct {
	// ROCAUC is the chance that an anomaly scores above a normal row; a tie counts half.
	ROCAUC float64 `json:"roc_auc"`
	// AveragePrecision is the mean, over the anomalies, of the share of
	// anomalies among the rows that score as much or more.
	AveragePrecision float64 `json:"average_precision"`
	Anomalies        int     `json:"anomalies"`
	// Recall is the share of anomalies, and FalseAlarms the share of normal
	// rows, that the model's stored threshold flags.
	Recall      float64 `json:"recall"`
	FalseAlarms float64 `json:"false_alarms"`
}

// detect sorts both lists of scores, neither of which is empty.
func detect(normal, anomalous []float32, threshold float64) *Detection {
	slices.Sort(normal)
	slices.Sort(anomalous)
	normals, anomalies := float64(len(normal)), float64(len(anomalous))
	d := &Detection{
		Anomalies: len(anomalous), Recall: atLeast(anomalous, threshold) / anomalies, FalseAlarms: atLeast(normal, threshold) / normals,
	}
	for _, score := range anomalous {
		hits, misses := atLeast(anomalous, float64(score)), atLeast(normal, float64(score))
		notAbove := sort.Search(len(normal), func(i int) bool { return normal[i] > score })
		d.ROCAUC += (normals - misses + float64(notAbove)) / 2
		d.AveragePrecision += hits / (hits + misses)
	}
	d.ROCAUC /= normals * anomalies
	d.AveragePrecision /= anomalies
	return d
}

func atLeast(sorted []float32, score float64) float64 {
	return float64(len(sorted) - sort.Search(len(sorted), func(i int) bool { return float64(sorted[i]) >= score }))
}

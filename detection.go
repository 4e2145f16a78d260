package evoae

import (
	"slices"

	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/metrics"
	"github.com/evoae/evoae/internal/model"
)

// Detection compares anomaly scores with labels.
type Detection struct {
	// ROCAUC is the chance that an anomaly scores above a normal row; a tie counts half.
	ROCAUC float64 `json:"roc_auc"`
	// AveragePrecision is the mean, over the anomalies, of the share of
	// anomalies among the rows that score as much or more.
	AveragePrecision float64 `json:"average_precision"`
	Anomalies        int     `json:"anomalies"`
	// Recall, Precision and FalseAlarms are those of the [OperatingPoint] at the chosen false-alarm rate.
	Recall      float64 `json:"recall"`
	Precision   float64 `json:"precision"`
	FalseAlarms float64 `json:"false_alarms"`
	// Rates has the chosen rate and some usual ones, rising.
	Rates []OperatingPoint `json:"rates"`
}

// OperatingPoint is what a model flags at one false-alarm rate.
type OperatingPoint struct {
	FalseAlarmRate float64 `json:"false_alarm_rate"`
	Threshold      float64 `json:"threshold"`
	// Recall is the share of anomalies, and FalseAlarms that of normal rows, that are flagged.
	Recall      float64 `json:"recall"`
	FalseAlarms float64 `json:"false_alarms"`
	// Precision is the share of anomalies among the flagged rows, or 0 if there are none.
	Precision float64 `json:"precision"`
}

var usualRates = []float64{0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2}

// detect sorts both lists of scores, neither of which is empty.
func detect(normal, anomalous []float32, tail *model.Tail, chosenRate float64) *Detection {
	ranking := metrics.NewRanking(normal, anomalous)
	d := &Detection{ROCAUC: ranking.ROCAUC(), AveragePrecision: ranking.AveragePrecision(), Anomalies: len(anomalous)}
	for _, rate := range slices.Compact(slices.Sorted(slices.Values(append([]float64{chosenRate}, usualRates...)))) {
		threshold := anomaly.Threshold(tail, rate)
		p := ranking.At(threshold)
		if d.Rates = append(d.Rates, OperatingPoint{rate, threshold, p.Recall, p.FalseAlarms, p.Precision}); rate == chosenRate {
			d.Recall, d.Precision, d.FalseAlarms = p.Recall, p.Precision, p.FalseAlarms
		}
	}
	return d
}

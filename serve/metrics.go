package serve

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/evoae/evoae"
)

// otherPath stands for every unknown path, so that clients cannot add labels.
const otherPath = "other"

type metrics struct {
	http.Handler
	paths             map[string]pathMetrics
	requests, reloads *prometheus.CounterVec
	flagged           prometheus.Counter
	loaded            prometheus.Gauge
}

type pathMetrics struct {
	answered, rows prometheus.Counter
	seconds        prometheus.Observer
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	m := &metrics{
		Handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		paths:    map[string]pathMetrics{},
		requests: with.NewCounterVec(prometheus.CounterOpts{Name: "evoae_requests_total", Help: "Requests, by path and HTTP status."}, []string{"path", "code"}),
		reloads:  with.NewCounterVec(prometheus.CounterOpts{Name: "evoae_reloads_total", Help: "Changes of the model's file, by result."}, []string{"result"}),
		flagged:  with.NewCounter(prometheus.CounterOpts{Name: "evoae_anomalies_total", Help: "Rows that /score flagged."}),
		loaded:   with.NewGauge(prometheus.GaugeOpts{Name: "evoae_model_loaded_timestamp_seconds", Help: "When the model came into use."}),
	}
	rows := with.NewCounterVec(prometheus.CounterOpts{Name: "evoae_rows_total", Help: "Rows answered, by path."}, []string{"path"})
	seconds := with.NewHistogramVec(prometheus.HistogramOpts{
		Name: "evoae_request_duration_seconds", Help: "Time to read and answer a request.", Buckets: prometheus.ExponentialBuckets(25e-6, 4, 10),
	}, []string{"path"})
	for _, path := range slices.Concat(postPaths, []string{"/healthz", "/metrics", otherPath}) {
		p := pathMetrics{answered: m.requests.WithLabelValues(path, "200"), seconds: seconds.WithLabelValues(path)}
		if slices.Contains(postPaths, path) {
			p.rows = rows.WithLabelValues(path)
		}
		m.paths[path] = p
	}
	return m
}

func (m *metrics) observe(path string, status int, took time.Duration) {
	p, known := m.paths[path]
	if !known {
		p, path = m.paths[otherPath], otherPath
	}
	if p.seconds.Observe(took.Seconds()); status == http.StatusOK {
		p.answered.Inc()
	} else {
		m.requests.WithLabelValues(path, strconv.Itoa(status)).Inc()
	}
}

func (m *metrics) countFlags(scores []evoae.Score) {
	for _, score := range scores {
		if score.Anomaly {
			m.flagged.Inc()
		}
	}
}

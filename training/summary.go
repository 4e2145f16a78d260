package training

import "encoding/json"

// Summary says how a model was made. It holds nothing that differs between
// two runs of one command: no time, host, thread count or path.
type Summary struct {
	Method string `json:"method"`
	Task   string `json:"task"`
	// Settings is a JSON object of the resolved settings.
	Settings json.RawMessage `json:"settings,omitempty"`
	Rows     int             `json:"rows"`
	// Loss names what the method minimised, and BestLoss is its value for this model.
	Loss     string  `json:"loss"`
	BestLoss float64 `json:"best_loss"`
	// Evaluations counts the networks scored, Gradients the gradients computed
	// and Generations the steps taken.
	Evaluations int64 `json:"evaluations"`
	Gradients   int64 `json:"gradients"`
	Generations int   `json:"generations"`
	// Stop says why training ended.
	Stop  string   `json:"stop"`
	Notes []string `json:"notes,omitempty"`
	// Curve is the thinned learning curve.
	Curve []CurvePoint `json:"curve,omitempty"`
}

// CurvePoint is one point of a learning curve.
type CurvePoint struct {
	// Stage numbers the parts of a run, such as its layers, from 0.
	Stage       int     `json:"stage,omitempty"`
	Generation  int     `json:"generation"`
	Evaluations int64   `json:"evaluations,omitempty"`
	Gradients   int64   `json:"gradients,omitempty"`
	Loss        float64 `json:"loss"`
	// HeldOut is the loss on rows not trained on, or 0 if there were none.
	HeldOut float64 `json:"held_out,omitempty"`
}

package cluster

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
)

// A pulse is what a heartbeat says about a run.
type pulse struct {
	// Done is the share of the run that is done.
	Done float64 `json:"done"`
	// Deaths counts the workers that have died with this run since its last checkpoint.
	// An attempt counts itself in advance, since it cannot afterwards.
	Deaths int `json:"deaths"`
}

// A heart beats on a clock of its own, because one step of a large run can take minutes.
type heart struct {
	mu    sync.Mutex
	pulse pulse
}

// beatInterval is well below the shortest timeout. The SDK sends only some of the beats.
const beatInterval = shortestHeartbeatTimeout / 10

// lastPulse returns what the earlier attempts last said.
func lastPulse(ctx context.Context) (last pulse) {
	_ = activity.GetHeartbeatDetails(ctx, &last) // The first attempt has none.
	return last
}

// startHeart beats until stop is called.
func startHeart(ctx context.Context, last pulse) (h *heart, stop func()) {
	h = &heart{pulse: pulse{last.Done, last.Deaths + 1}}
	h.beat(ctx)
	beating, cancel := context.WithCancel(ctx)
	var wait sync.WaitGroup
	wait.Go(func() {
		for ticks := time.Tick(beatInterval); ; {
			select {
			case <-ticks:
				h.beat(ctx)
			case <-beating.Done():
				return
			}
		}
	})
	return h, func() {
		cancel()
		wait.Wait()
		h.survived()
		h.beat(ctx) // The SDK sends it if the attempt fails.
	}
}

func (h *heart) beat(ctx context.Context) {
	h.mu.Lock()
	now := h.pulse
	h.mu.Unlock()
	activity.RecordHeartbeat(ctx, now)
}

func (h *heart) advance(done float64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pulse.Done = done
}

func (h *heart) survived() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pulse.Deaths = 0
}

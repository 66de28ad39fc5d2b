package scan

import (
	"context"
	"fmt"
	"time"

	"taskboard/store"
	"taskboard/store/task"
)

// crowded says why no run starts if as many as Options.Jobs are under way, whichever of the clone's scanners started them.
func (s *scanner) crowded(r store.Reader) (*task.Wait, error) {
	if s.Jobs == 0 {
		return nil, nil
	}
	runs, err := r.LiveRuns()
	if err != nil || len(runs) < s.Jobs {
		return nil, err
	}
	why := fmt.Sprintf("this clone has as many runs under way as --jobs %d allows", s.Jobs)
	return &task.Wait{Code: codeBusy, Why: why, Fix: "it starts when one ends"}, nil
}

// left reports whether the loop has been asked to stop.
func (s *scanner) left() bool {
	select {
	case <-s.leaving:
		return true
	default:
		return false
	}
}

// outlast gives a context that ends a grace after ctx does.
func outlast(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	if grace == 0 {
		return context.WithCancel(ctx)
	}
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(grace):
			cancel()
		case <-longer.Done():
		}
	})
	return longer, func() {
		forget()
		cancel()
	}
}

package agent

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"taskboard/gitsync/proc"
)

// exitLimited is EX_TEMPFAIL of sysexits.h, by which a plain command reports a limit.
const exitLimited = 75

// refusalGrace is how long a program that was refused has to exit by itself.
const refusalGrace = 3 * time.Second

// plainLimit gives the limit that a plain command reported by ending with err, if it did.
func plainLimit(err error, stdout string) (limit Event, ok bool) {
	exit, _ := errors.AsType[proc.ExitError](err)
	if exit.Code != exitLimited {
		return limit, false
	}
	limit = Event{Kind: EventLimit, Text: exit.Error()}
	values := objects{handle: func(object []byte) {
		var said struct {
			RetryAt time.Time `json:"retry_at"`
		}
		if decode(object, &said) {
			limit.Until = cmp.Or(said.RetryAt, limit.Until)
		}
	}}
	_, _ = values.Write([]byte(stdout))
	values.flush()
	return limit, true
}

// statusOverloaded is Anthropic's own HTTP status.
const statusOverloaded = 529

// refusedWith reports a request that failed for good, if its HTTP status is that of a limit or a bad key.
func (p *parser) refusedWith(status int, text string, until time.Time) {
	switch status {
	case http.StatusUnauthorized:
		p.emit(Event{Kind: EventLoggedOut, Text: text})
	case http.StatusTooManyRequests, http.StatusServiceUnavailable, statusOverloaded:
		p.emit(Event{Kind: EventLimit, Text: text, Until: until})
	}
}

// patience ends a program that goes on waiting or retrying after a refusal.
type patience struct {
	cancel context.CancelFunc
	timer  *time.Timer
}

func withPatience(ctx context.Context) (context.Context, *patience) {
	ctx, cancel := context.WithCancel(ctx)
	return ctx, &patience{cancel: cancel}
}

// refused starts the grace, or calls it off.
func (p *patience) refused(now bool) {
	switch {
	case now && p.timer == nil:
		p.timer = time.AfterFunc(refusalGrace, p.cancel)
	case !now && p.timer != nil:
		p.timer.Stop()
		p.timer = nil
	}
}

func (p *patience) end() {
	p.refused(false)
	p.cancel()
}

package web

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"taskboard/cmd/api"
)

const (
	// throttle is the least time between two revisions.
	throttle = 200 * time.Millisecond
	// ageing is the most: leases run out and tasks fall due without any write.
	ageing = 30 * time.Second
)

// feed counts the revisions of the board, and streams the count to pages. A
// page that was rendered at another revision fetches itself again.
type feed struct {
	mu       sync.Mutex
	revision int
	// over is closed when the revision is.
	over chan struct{}
}

func (f *feed) current() (revision int, over <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.over == nil {
		f.over = make(chan struct{})
	}
	return f.revision, f.over
}

func (f *feed) advance() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.over != nil {
		close(f.over)
	}
	f.revision, f.over = f.revision+1, nil
}

// follow begins a revision when the board's feed of events has grown, which a
// write-back or an idle poll does not make it do. changes says when to look.
func (f *feed) follow(ctx context.Context, b *api.Board, changes <-chan struct{}) {
	var seen api.Cursor
	aged := time.After(ageing)
	for {
		select {
		case <-ctx.Done():
			return
		case <-aged:
		case <-changes:
			// If the board cannot be read, the page that is fetched says why.
			end, err := b.FeedEnd(ctx)
			if end == seen && err == nil {
				continue
			}
			seen = end
		}
		f.advance()
		aged = time.After(ageing)
		time.Sleep(throttle)
	}
}

// revisions streams the feed to a page, for as long as its token is the board's.
func (s *Server) revisions(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	stream := http.NewResponseController(w)
	_ = stream.SetReadDeadline(time.Time{})
	for r.Method != http.MethodHead && s.stillAdmits(r) {
		revision, over := s.feed.current()
		if _, err := fmt.Fprintf(w, "retry: 2000\ndata: %d\n\n", revision); err != nil || stream.Flush() != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case <-over:
		}
	}
}

package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"taskboard/cmd/api"
)

// patience is how long a reader may take over one stretch of events. It is then dropped, and can resume.
const patience = time.Minute

// stream sends the feed of events. Each reader has only a position in the stored feed,
// so nothing is queued for it and no writer knows of it.
func (s Server) stream(w http.ResponseWriter, r *http.Request) (err error) {
	ctx := r.Context()
	resumed := cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"))
	at := api.Cursor(resumed)
	if resumed == "" {
		at, err = s.Board.FeedEnd(ctx)
		if err != nil {
			return err
		}
	}
	// Taken before each reading, so that no event can fall between the two.
	changed := s.NextChange()
	text, next, err := s.stretch(ctx, at)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Time{})
	if resumed == "" {
		text = append([]byte(notice("start", at)), text...)
	}
	// The token is checked after each reading, so nothing that happens after it was replaced is sent.
	for err == nil && r.Method != http.MethodHead && s.admits(r) {
		_ = connection.SetWriteDeadline(time.Now().Add(patience))
		if _, err := w.Write(text); err != nil || connection.Flush() != nil {
			break
		}
		if next == at {
			select {
			case <-ctx.Done():
				return nil
			case <-changed:
			}
		}
		at, changed = next, s.NextChange()
		text, next, err = s.stretch(ctx, at)
	}
	// If the board could not be read, the reader is told why when it resumes.
	return nil
}

// stretch gives the next events as they are sent, and the position after them.
// With no events it gives a comment, which keeps proxies from closing the connection.
func (s Server) stretch(ctx context.Context, at api.Cursor) (text []byte, next api.Cursor, err error) {
	events, err := s.Board.Events(ctx, at)
	if errors.Is(err, api.ErrFeedGap) {
		next, err = s.Board.FeedEnd(ctx)
		return []byte(notice("gap", next)), next, err
	}
	if len(events) == 0 {
		return []byte(":\n"), at, err
	}
	for _, e := range events {
		data, err := json.Marshal(e)
		if err != nil {
			return nil, at, err
		}
		text, next = fmt.Appendf(text, "id: %s\ndata: %s\n\n", e.Cursor, data), e.Cursor
	}
	return text, next, nil
}

// notice is an event about the stream itself.
func notice(name string, at api.Cursor) string {
	return fmt.Sprintf("event: %s\nid: %s\ndata: {\"id\":%q}\n\n", name, at, at)
}

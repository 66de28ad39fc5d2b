package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// mostPerMinute is how many new tasks one trigger may make.
const mostPerMinute = 60

var errTooMany = errors.New("too many new tasks")

// intake takes deliveries one at a time, so that a repeated one is never counted.
type intake struct {
	sync.Mutex
	// made has, by trigger, the times of its newest tasks.
	made map[string][]time.Time
}

// full reports whether a trigger has made all that it may in the minute before now.
func (in *intake) full(name string, now time.Time) bool {
	in.made[name] = slices.DeleteFunc(in.made[name], func(at time.Time) bool { return now.Sub(at) >= time.Minute })
	return len(in.made[name]) >= mostPerMinute
}

// withTriggers leads deliveries past the gate. Each proves itself, so Host, cookies and the board's token count for nothing.
func (s *Server) withTriggers(gated http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, found := strings.CutPrefix(r.URL.Path, api.TriggerPath)
		if found && r.Method == http.MethodPost {
			s.receive(w, r, name)
			return
		}
		gated.ServeHTTP(w, r)
	})
}

// receive tells the sender nothing of the board but the id of its own task.
func (s *Server) receive(w http.ResponseWriter, r *http.Request, name string) {
	body, err := io.ReadAll(io.LimitReader(r.Body, task.MaxInput+1))
	if err != nil {
		http.Error(w, "The body did not arrive whole.", http.StatusBadRequest)
		return
	}
	if len(body) > task.MaxInput {
		http.Error(w, fmt.Sprintf("The body is longer than %d KiB.", task.MaxInput>>10), http.StatusRequestEntityTooLarge)
		return
	}
	trigger, err := s.board.TriggerWithSecret(name)
	if err != nil {
		s.notStored(w, name, err)
		return
	}
	delivery, ok := authentic(r.Header, body, trigger.Secret, time.Now())
	if !ok {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "No such trigger, a wrong signature or secret, or a timestamp more than 5 minutes off.", http.StatusUnauthorized)
		return
	}
	id, status, err := s.deliver(r.Context(), trigger, delivery, body)
	switch {
	case errors.Is(err, errTooMany):
		w.Header().Set("Retry-After", "60")
		http.Error(w, fmt.Sprintf("This trigger has made %d tasks within a minute.", mostPerMinute), http.StatusTooManyRequests)
	case err != nil:
		s.notStored(w, name, err)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]task.ID{"id": id})
	}
}

func (s *Server) notStored(w http.ResponseWriter, name string, err error) {
	s.board.Logger().Warn("a delivery was not stored", "trigger", task.OneLine(name, 64), "error", err)
	http.Error(w, "The delivery was not stored; the board's log says why. Send it again later.", http.StatusServiceUnavailable)
}

// deliver stores a delivery, unless it is stored already. Once begun it goes to its end, even if the sender leaves.
func (s *Server) deliver(ctx context.Context, t api.Trigger, delivery string, body []byte) (_ task.ID, status int, _ error) {
	s.intake.Lock()
	defer s.intake.Unlock()
	if ctx.Err() != nil || !s.operating.TryRLock() {
		return "", 0, http.ErrServerClosed
	}
	defer s.operating.RUnlock()
	ctx = context.WithoutCancel(ctx)
	id, err := s.board.Delivered(ctx, t, delivery)
	if err != nil || id != "" {
		return id, http.StatusOK, err
	}
	if s.intake.full(t.Name, time.Now()) {
		return "", 0, errTooMany
	}
	made, err := s.board.Deliver(ctx, t, delivery, body)
	if err != nil {
		return "", 0, err
	}
	s.intake.made[t.Name] = append(s.intake.made[t.Name], time.Now())
	return made.ID, http.StatusCreated, nil
}

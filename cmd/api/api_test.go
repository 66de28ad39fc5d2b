package api

import (
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"taskboard/scan/advice"
	"taskboard/store/task"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newBoard(t *testing.T) *Board {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir, o := filepath.Join(t.TempDir(), "tasks"), Options{Clock: time.Now, Log: slog.New(slog.DiscardHandler)}
	if err := Init(t.Context(), dir, o); err != nil {
		t.Fatal(err)
	}
	b := must(Open(t.Context(), dir, o))
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func add(t *testing.T, b *Board, id, blockers string) {
	must(b.Create(t.Context(), Edit{Request: Request{ID: id}, Set: map[task.Key]string{"title": id, "blocked_by": blockers}}))
}

func TestARequestCanBeReadFromJSON(t *testing.T) {
	b := newBoard(t).As(Caller{Name: "bob"}, advice.Shell)
	add(t, b, "a", "")
	var r Request
	if err := json.Unmarshal([]byte(`{"id": "a", "lease": "3d"}`), &r); err != nil {
		t.Fatal(err)
	}
	claim := must(b.Claim(t.Context(), r)).Claim
	if claim.Holder != "bob" || claim.Token == "" || time.Until(*claim.ExpiresAt) < 71*time.Hour {
		t.Errorf("the claim is %+v", claim)
	}
	if shown := must(b.Show(t.Context(), Ref{"a"})); shown.Claim.Token != "" {
		t.Error("Show gives the token away")
	}
	if _, err := b.Update(t.Context(), Edit{Request: r}); !errors.Is(err, task.ErrInvalid) {
		t.Errorf("an empty edit gives %v", err)
	}
}

func TestTheGraphEndsAtAClosedBlocker(t *testing.T) {
	b := newBoard(t)
	for _, pair := range [][2]string{{"a", ""}, {"b", "a"}, {"c", "b"}, {"d", "c"}, {"apart", ""}} {
		add(t, b, pair[0], pair[1])
	}
	must(b.Done(t.Context(), Request{ID: "a"}))
	must(b.Done(t.Context(), Request{ID: "b"}))
	for all, want := range map[bool]int{false: 3, true: 4} {
		g := must(b.Graph(t.Context(), GraphFilter{ID: new("c"), Filter: Filter{All: all}}))
		if g.Total != want || len(g.Edges) != want-1 || !slices.Contains(g.Edges, Edge{"c", "d"}) {
			t.Errorf("with All %v the graph is %+v", all, g)
		}
	}
}

func TestAnAgentDefinesNoToolAndARunNoAgent(t *testing.T) {
	b, tool := newBoard(t), NewTool{Name: Name{"check"}, Command: []string{"true"}}
	if _, err := b.As(Caller{Name: "bob"}, advice.Shell).AddTool(t.Context(), tool); !errors.Is(err, task.ErrConflict) {
		t.Errorf("an agent's tool gives %v", err)
	}
	if _, err := b.As(Caller{Run: "r-1"}, advice.Shell).AddAgent(t.Context(), NewAgent{NewTool: tool}); !errors.Is(err, task.ErrConflict) {
		t.Errorf("a run's agent gives %v", err)
	}
	must(b.AddTool(t.Context(), tool))
	if agents, tools := b.Names(); len(agents) != 0 || !slices.Equal(tools, []string{"check"}) {
		t.Errorf("the clone has %v and %v", agents, tools)
	}
}

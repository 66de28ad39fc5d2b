package mcp

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"taskboard/cmd/api"
)

func TestCallsBecomeRequestsAndRefusalsSayWhatToDo(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir, o := filepath.Join(t.TempDir(), "tasks"), api.Options{Clock: time.Now, Log: slog.New(slog.DiscardHandler)}
	if err := api.Init(t.Context(), dir, o); err != nil {
		t.Fatal(err)
	}
	b, err := api.Open(t.Context(), dir, o)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = b.Close() }()
	s, all := Server{Open: func() (*api.Board, error) { return b, nil }, Caller: api.Caller{Name: "bob"}}, tools()
	for _, step := range [][3]string{
		{"task_create", `{"title": "First", "id": "a"}`, `"status":"todo"`},
		{"task_update", `{"id": "a"}`, "nothing to change"},
		{"task_claim", `{"lease": "soon"}`, "`lease`"},
		{"task_claim", `{}`, `"holder":"bob"`},
		{"task_claim", `{"id": "a"}`, "You hold it already"},
		{"task_list", `{"mine": true}`, `"total":1`},
		{"task_done", `{"id": "a"}`, `"status":"done"`},
	} {
		named := all[slices.IndexFunc(all, func(other tool) bool { return other.name == step[0] })]
		result, err := s.call(t.Context(), named, &sdk.CallToolRequest{Params: &sdk.CallToolParamsRaw{Arguments: []byte(step[1])}})
		if err != nil {
			result = object{"error": explain(err)}
		}
		if got := encode(result); !strings.Contains(got, step[2]) {
			t.Errorf("%s %s gives %s, want %s in it", step[0], step[1], got, step[2])
		}
	}
}

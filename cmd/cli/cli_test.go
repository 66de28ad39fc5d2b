package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"taskboard/cmd/api"
)

func TestLinesBecomeRequestsAndRefusalsExitCodes(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir := filepath.Join(t.TempDir(), "tasks")
	if err := api.Init(t.Context(), dir, api.Options{Clock: time.Now}); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		line string
		exit int
		want string
	}{
		{"create First --id a --require-approval=yes --json", 0, `"require_approval":true`},
		{"create Second --id b --blocked-by a", 0, "b  blocked  Second"},
		{"comment a -m - --json", 0, `"pending":false`},
		{"show a", 0, "from stdin"},
		{"update a", 2, "nothing to change"},
		{"update a --require-approval no", 2, "a switch takes its value after ="},
		{"claim b --json", 3, `"code":"conflict"`},
		{"runs nobody", 4, "nobody"},
		{"graph --json", 0, `"edges":[{"from":"a","to":"b"}]`},
	} {
		var out strings.Builder
		exit := Run(t.Context(), Process{
			Args: append(strings.Fields(step.line), "-C", dir), Stdin: strings.NewReader("from stdin"), Stdout: &out, Stderr: &out, Clock: time.Now,
		})
		if exit != step.exit || !strings.Contains(out.String(), step.want) {
			t.Errorf("%s exits with %d, want %d and %q in:\n%s", step.line, exit, step.exit, step.want, &out)
		}
	}
}

package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urfave/cli/v2"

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
		{"why a --as bob", 0, "`taskboard claim a --as bob`"},
		{"create Third --body-file - --input -", 2, "both read stdin"},
		{"create 1\u200f2\u061c3\u202e4 --id marks", 0, "1\ufffd2\ufffd3\ufffd4"},
		{"show marks --json", 0, `1\u200f2\u061c3\u202e4`},
		{"tool add spaced echo a;b", 0, "spaced"},
		{"tool list", 0, "echo 'a;b'"},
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

func TestHelpFitsAndNamesOnlyFlagsThatExist(t *testing.T) {
	var check func(line []string, family []command)
	check = func(line []string, family []command) {
		for _, cmd := range family {
			line := append(slices.Clone(line), cmd.name)
			var out strings.Builder
			exit := Run(t.Context(), Process{Args: append(line, "--help"), Stdout: &out, Stderr: &out})
			for _, flag := range described(cmd.flags) {
				if exit != 0 || strings.Count(out.String(), "\n  "+flag[0]+"  ") != 1 {
					t.Errorf("the help of %s must have %s once:\n%s", line, flag[0], &out)
				}
			}
			if len(cmd.summary) > 66 {
				t.Errorf("the summary of %s does not fit 80 columns", line)
			}
			check(line, cmd.family)
		}
	}
	check(nil, commands())

	flags := slices.Concat(createCommand().flags, updateCommand().flags)
	for _, s := range editSections() {
		for _, name := range s.flags {
			if !slices.ContainsFunc(flags, func(f cli.Flag) bool { return f.Names()[0] == name }) {
				t.Errorf("%s lists --%s, which is no flag", s.heading, name)
			}
		}
	}
}

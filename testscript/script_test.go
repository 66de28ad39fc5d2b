package testscript

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs the scenarios in testdata. Beside testscript's own commands they have:
//
//	taskboard ARGS...      exec taskboard ARGS...
//	git ARGS...            exec git ARGS...
//	exits N CMD ARGS...    exec CMD, which must exit with N
//	commit MESSAGE         git add -A, and git commit
//	replace FILE OLD NEW   replace the first OLD, which must be there; \n is a line end
//	json PATH VALUE        the last stdout has this value; PATH is like tasks.0.id or tasks.*.id
//	capture VAR PATH       put that value in an environment variable
//	await CMD ARGS...      exec CMD until it succeeds
//	unchanged CMD ARGS...  any of the above, which must leave HEAD and the work tree as they were
func TestScripts(t *testing.T) {
	commands := map[string]func(*testscript.TestScript, bool, []string){
		"taskboard": program("taskboard"), "git": program("git"), "exits": exits, "commit": commit,
		"replace": replace, "json": jsonIs, "capture": capture, "await": await,
	}
	commands["unchanged"] = func(ts *testscript.TestScript, neg bool, args []string) {
		before := snapshot(ts)
		commands[args[0]](ts, neg, args[1:])
		if after := snapshot(ts); after != before {
			ts.Fatalf("the repository changed from\n%s\nto\n%s", before, after)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata", Cmds: commands, Condition: lacks, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			if err := os.Mkdir(home, 0o777); err != nil {
				return err
			}
			vars, err := environment(home)
			env.Vars = append(env.Vars, vars...)
			return err
		},
	})
}

// lacks is the condition [lacks:PROGRAM], for skipping. In CI, where TASKBOARD_TEST_ALL is set, a missing program fails.
func lacks(condition string) (bool, error) {
	name, found := strings.CutPrefix(condition, "lacks:")
	if !found {
		return false, fmt.Errorf("unknown condition %q", condition)
	}
	_, err := exec.LookPath(name)
	if os.Getenv("TASKBOARD_TEST_ALL") != "" {
		return false, err
	}
	return err != nil, nil
}

func program(name string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if err := ts.Exec(name, args...); (err != nil) != neg {
			ts.Fatalf("%s: unexpected result: %v", name, err)
		}
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); strconv.Itoa(exitCode(err)) != args[0] {
		ts.Fatalf("want exit code %s, got %d (%v)", args[0], exitCode(err), err)
	}
}

func commit(ts *testscript.TestScript, neg bool, args []string) {
	ts.Check(ts.Exec("git", "add", "-A"))
	program("git")(ts, neg, append([]string{"commit", "-q", "-m"}, args...))
}

func replace(ts *testscript.TestScript, _ bool, args []string) {
	lines := strings.NewReplacer(`\n`, "\n")
	before, after, found := strings.Cut(ts.ReadFile(args[0]), lines.Replace(args[1]))
	if !found {
		ts.Fatalf("%s has no %q:\n%s", args[0], args[1], before)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(before+lines.Replace(args[2])+after), 0o666))
}

func snapshot(ts *testscript.TestScript) string {
	cmd := exec.Command("sh", "-c", "git rev-parse HEAD && git status --porcelain && git diff HEAD")
	cmd.Dir = ts.MkAbs(".")
	out, err := cmd.Output()
	ts.Check(err)
	return string(out)
}

func jsonAt(ts *testscript.TestScript, path string) string {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	found, err := lookup(value, strings.Split(path, "."))
	ts.Check(err)
	return found
}

func jsonIs(ts *testscript.TestScript, neg bool, args []string) {
	if got := jsonAt(ts, args[0]); (got == args[1]) == neg {
		ts.Fatalf("%s is %q", args[0], got)
	}
}

func capture(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], jsonAt(ts, args[1]))
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	if !eventually(func() bool { return ts.Exec(args[0], args[1:]...) == nil }) {
		ts.Fatalf("it never succeeded")
	}
}

// Package testscript holds the tests that drive the built binary: scenarios,
// races, crashes and benchmarks. They use real git, real hooks and real processes.
package testscript

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	// The binary is built outside the test cache's sight; this makes any change of the product void cached results.
	_ "taskboard/cmd/cli"
)

// binDir holds the binary under test.
var binDir string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	// A test that starts itself again passes the binary on.
	binDir = os.Getenv("TASKBOARD_TEST_BIN")
	if binDir != "" {
		return m.Run()
	}
	var err error
	binDir, err = os.MkdirTemp("", "taskboard-bin-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	if out, err := exec.Command("go", "build", "-o", binDir, "../cmd/taskboard").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "cannot build the binary: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// environment is all that a process under test inherits. It writes a git
// configuration into home, in which git's user is "pat".
func environment(home string) ([]string, error) {
	config := filepath.Join(home, ".gitconfig")
	settings := "[user]\nname = pat\nemail = pat@example.com\n[init]\ndefaultBranch = main\n[advice]\ndetachedHead = false\n[pull]\nrebase = false\n"
	return []string{
		"PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + home, "TZ=UTC", "GIT_CONFIG_GLOBAL=" + config, "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true",
	}, os.WriteFile(config, []byte(settings), 0o666)
}

// lacking skips a test that needs something which this machine lacks. In CI, where TASKBOARD_TEST_ALL is set, it fails.
func lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("TASKBOARD_TEST_ALL") != "" {
		t.Fatalf("this needs %s", what)
	}
	t.Skipf("skipped: this needs %s", what)
}

// installed gives the path of the first of these programs that this machine has. With none, the test is lacking it.
func installed(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	lacking(t, names[0])
	return ""
}

// freePort gives a port on loopback that was free a moment ago.
func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	noError(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package testscript

import (
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// tracedCalls are all that change or sync a file, and those that tell a process's folder. A name with ? is not on every processor.
const tracedCalls = "?open,openat,?creat,write,pwrite64,lseek,ftruncate,fsync,fdatasync,?rename,?renameat,renameat2,?link,linkat,?symlink,symlinkat," +
	"?unlink,unlinkat,?mkdir,mkdirat,?rmdir,?chmod,fchmod,fchmodat,chdir,fchdir"

// A systemCall is one line of a trace. A call that overlaps another comes twice: first with no result.
type systemCall struct {
	thread, name string
	args         []string
	result       string
	// resumed says that the call's start has been reported.
	resumed bool
}

func needStrace(t *testing.T) {
	t.Helper()
	installed(t, "strace")
	out, err := exec.Command("strace", "-f", "-o", os.DevNull, "true").CombinedOutput()
	if err != nil && regexp.MustCompile(`(?i)ptrace.*(not permitted|denied|not implemented)`).Match(out) {
		t.Skipf("skipped: this machine allows no tracing: %s", out)
	} else if err != nil {
		t.Fatalf("strace: %v\n%s", err, out)
	}
}

// trace runs a shell script, and gives the calls of all its processes.
func (w world) trace(script string) (calls []systemCall) {
	w.Helper()
	file := filepath.Join(w.TempDir(), "trace")
	w.must("strace", "-f", "--seccomp-bpf", "-qq", "-y", "-xx", "-s", "16777216", "-e", "signal=none", "-e", "trace="+tracedCalls, "-o", file, "sh", "-ec", script)
	text, err := os.ReadFile(file)
	noError(w, err)
	begun := map[string]string{}
	for line := range strings.Lines(string(text)) {
		thread, rest, _ := strings.Cut(line, " ")
		rest = strings.TrimSpace(rest)
		c := systemCall{thread: thread}
		if strings.HasPrefix(rest, "<... ") {
			_, end, _ := strings.Cut(rest, " resumed>")
			rest, c.resumed = begun[thread]+end, true
		}
		call, unfinished := strings.CutSuffix(rest, " <unfinished ...>")
		if unfinished {
			begun[thread] = call
		} else {
			call, c.result, _ = strings.Cut(rest, " = ")
			call = strings.TrimSuffix(strings.TrimSpace(call), ")")
		}
		name, args, found := strings.Cut(call, "(")
		if found {
			// Every byte of a text or path is written in hex, so no comma is theirs.
			c.name, c.args = name, strings.Split(args, ", ")
			calls = append(calls, c)
		}
	}
	return calls
}

// unhex gives the text of a string in a trace, or the path of a descriptor.
func unhex(arg string) string {
	from, to := strings.IndexAny(arg, `"<`), strings.LastIndexAny(arg, `">`)
	if from < 0 || to <= from {
		return ""
	}
	text, _ := hex.DecodeString(strings.ReplaceAll(arg[from+1:to], `\x`, ""))
	return string(text)
}

func tracedNumber(arg string) int {
	n, _ := strconv.ParseInt(arg, 0, 64)
	return int(n)
}

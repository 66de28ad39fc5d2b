package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"taskboard/store/secret"
)

// The ways in which a job ends without an exit code.
var (
	ErrTimeout = errors.New("timed out")
	// ErrKilled says that the command or its watcher was ended from outside. A crash is an ordinary failure.
	ErrKilled = errors.New("killed")
	// ErrUnstarted says that the command never ran.
	ErrUnstarted = errors.New("cannot start")
)

// ExitError is the end of a command that exited with a code other than 0.
type ExitError struct {
	Program string
	Code    int
}

func (e ExitError) Error() string { return fmt.Sprintf("%s exited with code %d", e.Program, e.Code) }

// Job is a command to run under a watcher.
type Job struct {
	// Argv[0] is looked up as Find does it.
	Argv []string
	Dir  string
	// Env is added to the environment that Command gives.
	Env   []string
	Stdin []byte
	// Stdout and Stderr may be nil. Unless they are one writer, they are
	// written to at the same time. Neither is used after Run returns.
	Stdout, Stderr io.Writer
	// Masker takes the secrets out of both. It holds back only what may be the start of one.
	Masker secret.Masker
	// Timeout counts time awake from the command's start. Zero means none.
	Timeout time.Duration
	// Lock, if set, is also held by the watcher, so that it outlasts the
	// command even if this process is killed. The command does not get it.
	Lock *Lock
	// Before, if set, is called while the watcher starts up, and the command
	// waits for it. It is not called if the program cannot be found.
	Before func()
}

// Run runs a job and leaves none of its processes behind, even if this process
// is killed. The error is nil for exit code 0, ErrTimeout, ErrKilled or the
// cause of ctx, or else it names the exit code or why the command did not start.
func Run(ctx context.Context, j Job) error {
	j, flush := j.masked()
	defer flush()
	w, err := spawn(ctx, j)
	if err != nil {
		return err
	}
	if j.Before != nil {
		j.Before()
	}
	if ctx.Err() != nil {
		w.close()
		return context.Cause(ctx)
	}
	if j.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, j.Timeout, fmt.Errorf("%w after %s", ErrTimeout, j.Timeout))
		defer cancel()
	}
	_, _ = w.orders.Write([]byte{orderStart})
	ending, stopped := w.await(ctx)
	w.close()

	kind, detail, _ := strings.Cut(ending, " ")
	switch {
	case kind == endExit && detail == "0":
		return nil
	case kind == endExit:
		code, _ := strconv.Atoi(detail)
		return ExitError{j.Argv[0], code}
	case kind == endCrash:
		return fmt.Errorf("%s crashed with signal %s", j.Argv[0], detail)
	case kind == endUnstarted:
		return fmt.Errorf("%w %s: %s", ErrUnstarted, j.Argv[0], detail)
	case stopped:
		return context.Cause(ctx)
	case kind == endSignal:
		return fmt.Errorf("%s was %w by signal %s", j.Argv[0], ErrKilled, detail)
	}
	return fmt.Errorf("%s was %w because its watcher ended (%s)", j.Argv[0], ErrKilled, w.cmd.ProcessState)
}

// Find says why a job with this program and folder would not start, or returns
// nil. A name with a slash is relative to dir; any other is looked up in the
// PATH of this process.
func Find(argv0, dir string) error {
	_, err := locate(argv0, dir)
	return err
}

func locate(argv0, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", fmt.Errorf("%w %s: %w", ErrUnstarted, argv0, err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%w %s: there is no folder %s to run it in", ErrUnstarted, argv0, dir)
	}
	path := argv0
	if strings.Contains(path, "/") && !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path, err = exec.LookPath(path)
	if err != nil {
		return "", fmt.Errorf("%w %s: %w", ErrUnstarted, argv0, errors.Unwrap(err))
	}
	return path, nil
}

// watcher is this process's end of a running Watch.
type watcher struct {
	cmd            *exec.Cmd
	orders, ending *os.File
}

func spawn(ctx context.Context, j Job) (*watcher, error) {
	if len(j.Argv) == 0 {
		return nil, fmt.Errorf("%w an empty command", ErrUnstarted)
	}
	path, err := locate(j.Argv[0], j.Dir)
	if err != nil {
		return nil, err
	}
	w := &watcher{}
	if err := w.start(ctx, path, j); err != nil {
		_, _ = w.orders.Close(), w.ending.Close()
		return nil, fmt.Errorf("%w %s: %w", ErrUnstarted, j.Argv[0], err)
	}
	return w, nil
}

func (w *watcher) start(ctx context.Context, path string, j Job) error {
	self, err := ownBinary()
	if err != nil {
		return err
	}
	var orders, ending *os.File
	defer func() { _, _ = orders.Close(), ending.Close() }()
	orders, w.orders, err = os.Pipe()
	if err != nil {
		return err
	}
	w.ending, ending, err = os.Pipe()
	if err != nil {
		return err
	}
	w.cmd = Command(context.WithoutCancel(ctx), j.Dir, j.Env, append([]string{self, WatchArg, path}, j.Argv...)...)
	w.cmd.Args[0] = os.Args[0]
	// A session has no terminal. In a mere group, a command that asks for a
	// password would be stopped, and its watcher with it.
	w.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	w.cmd.Stdout, w.cmd.Stderr = j.Stdout, j.Stderr
	if len(j.Stdin) > 0 {
		w.cmd.Stdin = bytes.NewReader(j.Stdin)
	}
	w.cmd.ExtraFiles = []*os.File{orders, ending}
	if j.Lock != nil {
		w.cmd.ExtraFiles = append(w.cmd.ExtraFiles, j.Lock.file)
	}
	return w.cmd.Start()
}

// await returns what the watcher reported, which is nothing if it died, and
// whether it was told to stop because ctx ended.
func (w *watcher) await(ctx context.Context) (ending string, stopped bool) {
	keep := context.AfterFunc(ctx, func() {
		_, _ = w.orders.Write([]byte{orderStop})
		// A watcher that someone has suspended never answers.
		_ = w.ending.SetReadDeadline(time.Now().Add(stopGrace + killPatience))
	})
	report, _ := io.ReadAll(w.ending)
	return string(report), !keep()
}

// close kills the group before it waits: until then the watcher's id, which
// is the group's, cannot be given to another process.
func (w *watcher) close() {
	_ = syscall.Kill(-w.cmd.Process.Pid, syscall.SIGKILL)
	_ = w.cmd.Wait()
	_, _ = w.orders.Close(), w.ending.Close()
}

// masked returns the job with writers that mask its output, and the function to call once it has ended.
func (j Job) masked() (_ Job, flush func()) {
	var writers []*secret.Writer
	shared := j.Stdout == j.Stderr
	if j.Stdout != nil {
		w := j.Masker.Writer(j.Stdout)
		j.Stdout, writers = w, append(writers, w)
	}
	if shared {
		j.Stderr = j.Stdout
	} else if j.Stderr != nil {
		w := j.Masker.Writer(j.Stderr)
		j.Stderr, writers = w, append(writers, w)
	}
	return j, func() {
		for _, w := range writers {
			_ = w.Flush() // like every other write of the output, it does not decide how the job ended
		}
	}
}

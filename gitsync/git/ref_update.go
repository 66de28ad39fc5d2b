package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// A refUpdate is a transaction of `git update-ref`. Git is never killed, since it
// would leave its locks: it aborts when its input ends, also if this process dies.
type refUpdate struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
}

// startRefUpdate runs in the work tree that has the branch, so git locks its HEAD too.
func startRefUpdate(dir string, in *intent) (*refUpdate, error) {
	env := []string{"LC_ALL=C", "GIT_COMMITTER_NAME=taskboard", "GIT_COMMITTER_EMAIL=taskboard@localhost"}
	cmd := quietly(context.Background(), dir, env, "-c", "core.fsync=reference", "-c", "core.fsyncMethod=fsync", "update-ref", "-m", "taskboard", "--stdin")
	cmd.ExtraFiles = []*os.File{in.file}
	stdin, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, failure(cmd, err)
	}
	// If git has died, the next step says why.
	_, _ = fmt.Fprintf(stdin, "start\nupdate %s%s %s %s\n", heads, in.Branch, in.New, in.Old)
	return &refUpdate{cmd, stdin, bufio.NewReader(stdout)}, nil
}

// step waits until git has done a command: prepare locks the ref and checks its value, and commit moves it.
func (u *refUpdate) step(command string) error {
	_, _ = io.WriteString(u.stdin, command+"\n")
	for {
		line, err := u.stdout.ReadString('\n')
		if err != nil {
			return cmp.Or(u.end(), failure(u.cmd, err))
		}
		if line == command+": ok\n" {
			return nil
		}
	}
}

// end aborts what is not committed, and waits for git. Later calls do nothing.
func (u *refUpdate) end() error {
	if u.cmd.ProcessState != nil {
		return nil
	}
	_ = u.stdin.Close()
	return failure(u.cmd, u.cmd.Wait())
}

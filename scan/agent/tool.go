package agent

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/store/config"
	"taskboard/store/secret"
	"taskboard/store/task"
)

const notifyTimeout = 30 * time.Second

// ToolCall is one run of a tool for a task.
type ToolCall struct {
	Tool config.Tool
	// Board is the board's folder, and Dir the one in which the tool runs.
	Board, Dir string
	Task       task.ID
	Spec       task.Spec
	// Timeout, Lock and Masker are as in proc.Job.
	Masker  secret.Masker
	Timeout time.Duration
	Lock    *proc.Lock
	// Log, if set, is the run's transcript, to which a check adds the tool's output.
	Log string
}

// job makes the tool the actor of what it does on the board. Otherwise it
// would be git's user, and could approve as a person.
func (c ToolCall) job(name string, variables ...string) proc.Job {
	name = cmp.Or(name, "tool")
	variables = append(variables, "TASKBOARD_DIR="+c.Board, "TASKBOARD_TASK="+string(c.Task), "TASKBOARD_ACTOR="+name)
	job := newJob(c.Tool, name, c.Dir, variables)
	job.Timeout, job.Lock, job.Masker = c.Timeout, c.Lock, c.Masker
	return job
}

// Verify has a tool check a result against the task's acceptance criteria. The
// error is one line, and ends with the tool's last words; Printed has more of them.
func Verify(ctx context.Context, c ToolCall, result string) error {
	job := c.job(c.Spec.Verify, "TASKBOARD_ACCEPTANCE="+toText(c.Spec.Acceptance))
	// Line tools, such as a shell's `read`, drop a last line that has no end.
	if result != "" && !strings.HasSuffix(result, "\n") {
		result += "\n"
	}
	job.Stdin = []byte(result)
	return c.logged(ctx, job, c.Spec.Verify)
}

// Check runs a repository's tests or its setup under a name. Its error is as Verify's.
func Check(ctx context.Context, c ToolCall, name string) error {
	return c.logged(ctx, c.job(name), name)
}

func (c ToolCall) logged(ctx context.Context, job proc.Job, name string) error {
	if c.Tool.Secrets.Unread != nil {
		return c.Tool.Secrets.Unread
	}
	log := continueTranscript(c.Log, c.Masker)
	defer log.close()
	log.add(Event{Kind: EventCheck, Tool: name})
	printed := &output{like: Event{Kind: EventCheckOutput, Tool: name}, emit: log.add, burst: stdoutBurst}
	err := check(ctx, job, printed)
	printed.close()
	verdict := Event{Kind: EventChecked, Tool: name}
	if err != nil {
		verdict.Failed, verdict.Text = true, err.Error()
	}
	log.add(verdict)
	return err
}

// Notify gives an inbox entry to the notify command, as one line on stdin, and allows it 30 seconds.
func Notify(ctx context.Context, tool config.Tool, dir string, m secret.Masker, entry []byte) error {
	if tool.Secrets.Unread != nil {
		return tool.Secrets.Unread
	}
	job := proc.Job{Argv: tool.Command, Dir: dir, Env: slices.Concat(tool.Secrets.Pairs, tool.Env), Masker: m, Timeout: notifyTimeout}
	job.Stdin = append(bytes.Clone(bytes.TrimSpace(entry)), '\n')
	return check(ctx, job, io.Discard)
}

// check runs a job whose output matters only if it fails.
func check(ctx context.Context, job proc.Job, log io.Writer) error {
	words := &excerpt{limit: maxCheckOutput}
	both := io.MultiWriter(log, words)
	job.Stdout, job.Stderr = both, both
	if err := proc.Run(ctx, job); err != nil {
		return explain(err, words.text())
	}
	return nil
}

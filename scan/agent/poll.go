package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"taskboard/gitsync/proc"
)

// MaxToolOutput is the most that one poll may print.
const MaxToolOutput = 128 << 10

const maxCursor = 1 << 20

// Polled is what a tool job's tool found.
type Polled struct {
	Cursor []byte
	Wake   bool
	// Message is set, to at most 128 KiB, exactly if Wake is.
	Message string
	// Context is false for a fresh conversation, true for the standing one,
	// and nil to leave that to the assignee.
	Context *bool
}

// Poll runs a tool job's tool, giving it the cursor that it left last time.
// After an error that cursor still stands.
func Poll(ctx context.Context, c ToolCall, cursor []byte) (Polled, error) {
	path, remove, err := tempFile("cursor", cursor)
	if err != nil {
		return Polled{}, fmt.Errorf("writing the cursor of tool %s: %w", c.Spec.ToolName, err)
	}
	defer remove()
	tooLong := fmt.Errorf("tool %s printed more than %d KiB; have it report less at a time and keep its place in TASKBOARD_JOB_STATE",
		c.Spec.ToolName, MaxToolOutput>>10)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &capped{overflow: func() { stop(tooLong) }}, &excerpt{limit: maxStderr}
	job := c.job(c.Spec.ToolName, "TASKBOARD_JOB_TYPE="+c.Spec.JobType, "TASKBOARD_JOB_STATE="+path)
	job.Stdout, job.Stderr = stdout, stderr
	err = proc.Run(ctx, job)
	if stdout.full {
		return Polled{}, tooLong
	}
	if err != nil {
		return Polled{}, explain(err, cmp.Or(stderr.text(), string(stdout.kept)))
	}
	polled, err := readPoll(toText(strings.TrimPrefix(string(stdout.kept), "\ufeff")))
	if err != nil {
		return Polled{}, fmt.Errorf("tool %s %w", c.Spec.ToolName, err)
	}
	if len(polled.Message) > MaxToolOutput {
		return Polled{}, tooLong
	}
	polled.Cursor, err = readCursor(path)
	if err != nil {
		return Polled{}, fmt.Errorf("reading the cursor of tool %s: %w", c.Spec.ToolName, err)
	}
	return polled, nil
}

func readPoll(output string) (Polled, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(output), &fields) != nil || fields["wake"] == nil {
		return Polled{Wake: output != "", Message: output}, nil
	}
	var p Polled
	if json.Unmarshal(fields["wake"], &p.Wake) != nil {
		return p, errors.New(`printed a "wake" that is neither true nor false; print it without quotes`)
	}
	if !p.Wake {
		return p, nil
	}
	if fields["context"] != nil && json.Unmarshal(fields["context"], &p.Context) != nil {
		return p, errors.New(`printed a "context" that is neither true nor false; print it without quotes, or leave it out`)
	}
	// Where the message is missing or is not text, the agent gets all that was printed.
	_ = json.Unmarshal(fields["message"], &p.Message)
	p.Message = cmp.Or(toText(p.Message), output)
	return p, nil
}

func readCursor(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("TASKBOARD_JOB_STATE is no longer a plain file; write to it, or rename a file over it")
	case info.Size() > maxCursor:
		return nil, fmt.Errorf("it is over %d MiB; keep only a position in TASKBOARD_JOB_STATE", maxCursor>>20)
	}
	return os.ReadFile(path)
}

// capped keeps up to MaxToolOutput bytes, and calls overflow if there are more.
type capped struct {
	kept     []byte
	full     bool
	overflow func()
}

func (c *capped) Write(p []byte) (int, error) {
	c.full = c.full || len(c.kept)+len(p) > MaxToolOutput
	if c.full {
		c.overflow()
	} else {
		c.kept = append(c.kept, p...)
	}
	return len(p), nil
}

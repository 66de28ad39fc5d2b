package taskfile

import (
	"errors"
	"fmt"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

// A fault is a task.Problem that has no path yet. Line 0 stands for the line
// of the key being read.
type fault struct {
	line       int
	cause, fix string
}

func faultf(fix, cause string, args ...any) *fault {
	return &fault{cause: fmt.Sprintf(cause, args...), fix: fix}
}

// at places a fault that has no line yet.
func (f *fault) at(line int) *fault {
	if f != nil && f.line == 0 {
		f.line = line
	}
	return f
}

func (f *fault) err() error {
	if f == nil {
		return nil
	}
	return task.Invalid("%s; %s", f.cause, f.fix)
}

// excerpt quotes a person's text for a message.
func excerpt(text string) string {
	if short := fmt.Sprintf("%.60s", text); short != text {
		text = short + "…"
	}
	return fmt.Sprintf("%q", text)
}

func faultOf(key task.Key, err error) *fault {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*schedule.Error](err); ok {
		return faultf(e.Fix, "%s: %s", key, e.Cause)
	}
	return faultf("correct the value", "%s: %v", key, err)
}

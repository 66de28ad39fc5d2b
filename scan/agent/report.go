package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"taskboard/store/task"
)

// maxListed is how many denials and errors of one run are kept.
const maxListed = 20

// report is a run's events, folded. It is bounded however many there are.
type report struct {
	Result
	failure string
	// worked says that a model was asked, and finished that it came to an end.
	worked, finished bool
	// answered says that the model wrote something or called a tool.
	answered bool
	// refused is Limited or NotLoggedIn once the program has said so, in the words of refusal.
	refused Cause
	refusal string
}

// fold takes in the next event, of whatever program.
func (r *report) fold(e Event) {
	r.answered = r.answered || e.Kind == EventAnswering || e.Kind == EventText || e.Kind == EventToolCall || e.Kind == EventToolResult || value(e.Usage.TokensOut) > 0
	switch e.Kind {
	case EventLimit:
		r.refused, r.refusal, r.Until = Limited, cmp.Or(e.Text, r.refusal), cmp.Or(e.Until, r.Until)
	case EventLoggedOut:
		r.refused, r.refusal = NotLoggedIn, cmp.Or(e.Text, r.refusal)
	case EventConversation:
		r.Conversation.ID = e.Text
	case EventLost:
		r.Lost, r.Conversation.Total = true, task.Usage{}
	case EventWorking, EventAnswering, EventToolCall:
		r.worked = true
	case EventText:
		r.worked, r.Text = true, e.Text
	case EventToolResult:
		r.worked = true
		if e.Denied {
			r.deny(e.Tool, e.Text)
		}
	case EventUsage:
		r.Usage, r.Conversation.Total = e.Usage, cmp.Or(e.Total, r.Conversation.Total)
	case EventError:
		r.failure = cmp.Or(e.Text, "an error")
	case EventRecovered:
		r.failure, r.refused, r.refusal, r.Until = "", NoFailure, "", time.Time{}
	case EventResult:
		r.finished, r.Text = true, e.Text
	}
}

func (r *report) deny(tool, command string) {
	if tool == "" || len(r.Denied) == maxListed {
		return
	}
	if command != "" {
		tool += ": " + command
	}
	tool = oneLine(Cut(tool, 200))
	if !slices.Contains(r.Denied, tool) {
		r.Denied = append(r.Denied, tool)
	}
}

// verdict adds what the program reported to err, which is how its process ended.
func (r *report) verdict(ctx context.Context, err error) (Cause, error) {
	switch {
	case r.refused != NoFailure && (err != nil || r.failure != "" || !r.finished):
		return r.refused, r.refusalError()
	case err != nil && r.failure != "":
		return causeOf(ctx, err), fmt.Errorf("%w and reported: %s", err, r.failure)
	case err != nil:
		return causeOf(ctx, err), err
	case r.failure != "":
		return Reported, errors.New("the agent reported: " + r.failure)
	case !r.finished:
		return NoResult, fmt.Errorf("the agent printed no result in its preset's format, or one over %d MiB; see the run's transcript", maxEvent>>20)
	}
	return NoFailure, nil
}

// refusalError words the refusal that ended a run.
func (r *report) refusalError() error {
	what := "the agent met a limit"
	if r.refused == NotLoggedIn {
		what = "the agent is not logged in"
	}
	if said := cmp.Or(r.refusal, r.failure); said != "" {
		what += ": " + said
	}
	return errors.New(what)
}

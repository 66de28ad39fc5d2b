package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"taskboard/store/task"
)

// maxListed is how many denials and errors of one run are kept.
const maxListed = 20

// Kind says what an event tells, and so which of its fields are set.
type Kind string

// The kinds of event. EventLimit and EventLoggedOut say that the run cannot go
// on, so Run ends a program that does not exit soon after. A parser emits
// neither for a retry that will soon pass, and never makes an EventText of the
// program's own error message: text is proof that the model answered.
const (
	EventConversation Kind = "conversation" // Text is its id
	EventLost         Kind = "lost"         // the program gave up the conversation for a fresh one
	EventWorking      Kind = "working"      // a model was asked
	EventAnswering    Kind = "answering"    // it began to answer, and may have acted before the program says more
	EventText         Kind = "text"         // Text
	EventToolCall     Kind = "tool_call"    // Tool, Call, Input, and its command in Text
	EventToolResult   Kind = "tool_result"  // Tool, Call, Output, Failed, Denied, and its command in Text
	EventUsage        Kind = "usage"        // Usage and Total
	EventLimit        Kind = "limit"        // Text, and Until if the program says
	EventLoggedOut    Kind = "logged_out"   // Text
	EventError        Kind = "error"        // Text
	EventRecovered    Kind = "recovered"    // the errors and refusals so far do not fail the run
	EventResult       Kind = "result"       // Text; the last one holds
)

// The kinds of event that a transcript has beside those.
const (
	EventPrompt      Kind = "prompt"       // Text
	EventStdout      Kind = "stdout"       // Text, which a preset's program printed outside its format
	EventStderr      Kind = "stderr"       // Text
	EventCheck       Kind = "check"        // Tool starts to check the result
	EventCheckOutput Kind = "check_output" // Tool, and what it printed in Text
	EventChecked     Kind = "checked"      // Tool has ended; if it Failed, Text says how
	EventCut         Kind = "cut"          // Text says what is left out here
	EventEnd         Kind = "end"          // Outcome, its detail in Text, and Usage
)

// Event is one thing that a program said, in the same words for every program. Its JSON is a line of a transcript.
// A parser gives its texts whole: the transcript masks them and then cuts them to size.
type Event struct {
	// Seq, which counts from 1, and At are set by the transcript.
	Seq  int64     `json:"seq"`
	At   time.Time `json:"at,omitzero"`
	Kind Kind      `json:"kind"`
	Tool string    `json:"tool,omitzero"`
	// Call is the program's id of a tool call, which its result repeats.
	Call string `json:"call,omitzero"`
	Text string `json:"text,omitzero"`
	// Partial says that Text is an unfinished line, which the next event of its kind goes on with.
	Partial bool `json:"partial,omitzero"`
	// Input is a tool call's arguments, as JSON or text. Output is what the tool gave back.
	Input  string `json:"input,omitzero"`
	Output string `json:"output,omitzero"`
	// Failed says that the tool reported an error, and Denied that it was not allowed to run.
	Failed bool `json:"failed,omitzero"`
	Denied bool `json:"denied,omitzero"`
	// Usage is the run's so far. Total is the conversation's, if the program counts that way.
	Usage   task.Usage   `json:"usage,omitzero"`
	Total   task.Usage   `json:"-"`
	Until   time.Time    `json:"until,omitzero"`
	Outcome task.Outcome `json:"outcome,omitzero"`
}

// Repeats reports whether a result ends as the text before it did, white space aside.
func Repeats(result, said string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	result = squeeze(result)
	return strings.HasSuffix(squeeze(said), result[max(len(result)-100, 0):])
}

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

package agent

import (
	"cmp"
	"strings"
	"time"

	"taskboard/store/task"
)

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

// Printed is the event's text, with the end of its line if it had one.
func (e Event) Printed() string {
	if e.Partial {
		return e.Text
	}
	return e.Text + "\n"
}

// Trouble words a limit, an error or a lost conversation for a reader of the transcript.
// The label is "" for any other event.
func (e Event) Trouble(stamp func(time.Time) string) (label, text string) {
	switch e.Kind {
	case EventLimit:
		text = cmp.Or(e.Text, "the agent has reached a limit")
		if !e.Until.IsZero() {
			text += " until " + stamp(e.Until)
		}
		return "limit", text
	case EventLoggedOut:
		return "error", cmp.Or(e.Text, "the agent is not logged in")
	case EventError:
		return "error", e.Text
	case EventLost:
		return "board", "the conversation is gone, so a fresh one starts"
	}
	return "", ""
}

// Repeats reports whether a result ends as the text before it did, white space aside.
func Repeats(result, said string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	result = squeeze(result)
	return strings.HasSuffix(squeeze(said), result[max(len(result)-100, 0):])
}

package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"unicode"

	"taskboard/store/task"
)

// maxEvent is the size of the largest JSON value that is read from a program.
const maxEvent = 4 << 20

// maxOpenCalls is how many tool calls are remembered until their results come.
const maxOpenCalls = 256

// parser turns what a program prints into events. It keeps what a later event depends on.
type parser struct {
	emit func(Event)
	// before is the conversation as the last run left it.
	before Conversation
	id     string
	usage  task.Usage
	// open has, by its id, the tool and command of each call that awaits its result.
	open map[string]Event
}

// join reports the conversation's id, if it is news and fit to be an argument of the next run.
func (p *parser) join(id string) {
	if id != "" && id != p.id && len(id) <= 256 && id[0] != '-' && !strings.ContainsFunc(id, unicode.IsControl) {
		p.id = id
		p.emit(Event{Kind: EventConversation, Text: id})
	}
}

// openCall reports a tool call whose result will not repeat its tool and command.
func (p *parser) openCall(id, tool string, input json.RawMessage) {
	command := commandIn(input)
	p.emit(Event{Kind: EventToolCall, Tool: tool, Call: id, Text: command, Input: string(input)})
	if len(p.open) < maxOpenCalls {
		p.open[id] = Event{Tool: tool, Text: strings.Clone(Cut(command, maxLine))}
	}
}

// closeCall reports the result of a call that openCall has reported.
func (p *parser) closeCall(result Event) {
	call := p.open[result.Call]
	delete(p.open, result.Call)
	result.Kind, result.Tool, result.Text = EventToolResult, call.Tool, call.Text
	p.emit(result)
}

// commandIn gives the shell command among a tool call's arguments, if there is one.
func commandIn(input json.RawMessage) string {
	var arguments struct{ Command string }
	decode(input, &arguments)
	return arguments.Command
}

// objects finds the JSON objects in a program's output, among whatever else it
// prints. One starts with a brace in the first column and may be indented over
// many lines. An array there stands for its elements.
type objects struct {
	handle func(event []byte)
	// other, if set, is given the lines that are no part of a value. found says that one has begun.
	other   io.Writer
	found   bool
	pending []byte
	midLine bool
	// lines counts the whole lines in pending.
	lines int
}

func (e *objects) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		starts := !e.midLine && (line[0] == '{' || line[0] == '[')
		if starts {
			e.flush()
			e.found = true
		}
		if starts || len(e.pending) > 0 {
			e.pending = append(e.pending, line[:min(len(line), maxEvent-len(e.pending))]...)
		} else if e.other != nil {
			_, _ = e.other.Write(line)
		}
		e.midLine = line[len(line)-1] != '\n'
		if e.midLine || len(e.pending) == 0 {
			continue
		}
		// A value on one line does not wait for the next.
		e.lines++
		if e.lines == 1 && json.Valid(e.pending) {
			e.flush()
		}
	}
	return len(p), nil
}

// flush hands on the value being collected, unless it is malformed or was cut.
func (e *objects) flush() {
	pending := e.pending
	e.pending, e.lines = e.pending[:0], 0
	switch {
	case len(pending) == 0:
	case pending[0] == '{':
		e.handle(pending)
	default:
		list := json.NewDecoder(bytes.NewReader(pending))
		_, _ = list.Token()
		for element := json.RawMessage(nil); list.More() && list.Decode(&element) == nil; {
			e.handle(element)
		}
	}
}

// decode reads the object at the start of event. A field whose type has
// changed in a newer program is left out, and costs none of the others.
func decode(event []byte, into any) bool {
	err := json.NewDecoder(bytes.NewReader(event)).Decode(into)
	_, mismatch := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mismatch
}

// value reads an unreported figure as zero.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func add(sum **int64, n int64) { *sum = new(value(*sum) + n) }

// roundUSD drops the noise that adding and subtracting floats leaves.
func roundUSD(usd float64) float64 { return math.Round(usd*1e9) / 1e9 }

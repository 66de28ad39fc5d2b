package web

import (
	"cmp"
	"strings"
	"time"

	"taskboard/scan/agent"
	"taskboard/store/task"
)

// block is one piece of a transcript on a page: the lines that one voice said in a row, or a tool call with its result.
type block struct {
	// Seq is that of its first event.
	Seq  int64
	At   time.Time
	Kind agent.Kind
	// Label says whose words they are, or names the tool.
	Label string
	// Gist stands for a block that is folded. State is how its tool call or check went, unless well.
	Gist, State string
	Folded      bool
	Input       string
	text        strings.Builder
}

// Text is what was said, or what the tool gave back.
func (b *block) Text() string { return plain(b.text.String()) }

// blocksOf lays out a stretch of a transcript. It leaves out what the receipt says.
func blocksOf(events []agent.Event, stamp func(time.Time) string) []*block {
	var blocks []*block
	last := new(block)
	begin := func(e agent.Event, label string) *block {
		last = &block{Seq: e.Seq, At: e.At, Kind: e.Kind, Label: label}
		blocks = append(blocks, last)
		return last
	}
	calls := map[string]*block{}
	said := new(block)
	for _, e := range events {
		switch e.Kind {
		case agent.EventText, agent.EventPrompt, agent.EventStdout, agent.EventStderr, agent.EventCheckOutput:
			if last.Kind != e.Kind {
				begin(e, voiceOf(e)).Folded = e.Kind == agent.EventPrompt || e.Kind == agent.EventCheckOutput
			}
			last.text.WriteString(e.Printed())
			if e.Kind == agent.EventText {
				said = last
			}
		case agent.EventToolCall:
			call := begin(e, e.Tool)
			call.Folded, call.Gist, call.Input = true, gist(cmp.Or(e.Text, e.Input)), cmp.Or(e.Input, e.Text)
			calls[cmp.Or(e.Call, e.Tool)] = call
		case agent.EventToolResult:
			call := calls[cmp.Or(e.Call, e.Tool)]
			delete(calls, cmp.Or(e.Call, e.Tool))
			if call == nil {
				call = begin(e, cmp.Or(e.Tool, "Tool"))
				call.Folded, call.Gist, call.Input = true, gist(e.Text), e.Text
			}
			call.text.WriteString(e.Output)
			call.State = stateOf(e)
		case agent.EventResult:
			if !agent.Repeats(e.Text, said.text.String()) {
				begin(e, "Result").text.WriteString(e.Text)
			}
		case agent.EventCheck:
			begin(e, "Board").text.WriteString("The check " + e.Tool + " begins.")
		case agent.EventChecked:
			begin(e, "Board").text.WriteString("The check " + e.Tool + " " + cmp.Or(stateOf(e), "passed") + ".")
		case agent.EventCut:
			begin(e, "Board").text.WriteString("Left out here: " + e.Text + ".")
		default:
			label, text := e.Trouble(stamp)
			if label != "" {
				begin(e, words(label)).text.WriteString(text)
			}
		}
	}
	return blocks
}

func voiceOf(e agent.Event) string {
	switch e.Kind {
	case agent.EventText:
		return "Agent"
	case agent.EventPrompt:
		return "Prompt"
	case agent.EventCheckOutput:
		return "Output of " + e.Tool
	}
	return string(e.Kind)
}

func stateOf(e agent.Event) string {
	switch {
	case e.Denied:
		return "denied"
	case e.Failed:
		return "failed"
	}
	return ""
}

func gist(text string) string { return task.OneLine(plain(text[:min(len(text), 640)]), 160) }

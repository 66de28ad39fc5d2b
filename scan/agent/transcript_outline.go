package agent

import (
	"bytes"
	"os"
	"slices"
	"strings"
)

// TestsCheck is the name under which a repository's tests are in a transcript.
const TestsCheck = "tests"

// outlineText is about how much of the end of stderr, and of each check's output, an outline has.
const outlineText = 8 << 10

// Outline is what tells how a run went, from wherever in its transcript that is.
type Outline struct {
	Checks []CheckReport
	Stderr Tail
}

// CheckReport is one start of a verify tool, or of a repository's setup or tests.
type CheckReport struct {
	// Seq is that of its EventCheck.
	Seq  int64
	Tool string
	// Ended says that its verdict is on record. Failure is then empty if it passed.
	Ended   bool
	Failure string
	Output  Tail
}

// Tail is the end of what a program printed.
type Tail struct {
	Text string
	// Cut says that there was more before it.
	Cut bool
}

// tailBuilder collects a Tail from a transcript's lines, last first.
type tailBuilder struct {
	pieces []string
	size   int
	cut    bool
}

func (t *tailBuilder) prepend(line []byte) {
	if t.size >= outlineText {
		t.cut = true
		return
	}
	text := eventOf(line).Printed()
	t.pieces, t.size = append(t.pieces, text), t.size+len(text)
}

func (t *tailBuilder) joined() Tail {
	slices.Reverse(t.pieces)
	text := strings.Join(t.pieces, "")
	if len(text) > outlineText {
		text, t.cut = tail(text, outlineText), true
	}
	return Tail{strings.TrimRight(text, "\n"), t.cut}
}

// kindOf reads a line's kind, which follows its number and time, without decoding the rest.
func kindOf(line []byte) Kind {
	_, rest, _ := bytes.Cut(line[:min(len(line), 128)], []byte(`"kind":"`))
	kind, _, _ := bytes.Cut(rest, []byte(`"`))
	return Kind(kind)
}

// ReadOutline goes through a whole transcript, and decodes only what it gives. A log of format 1 has an empty outline.
func ReadOutline(path string) (Outline, error) {
	data, err := os.ReadFile(path)
	if err != nil || !bytes.HasPrefix(data, []byte("{")) {
		return Outline{}, err
	}
	var o Outline
	var stderr, output tailBuilder
	var verdict Event
	lines := bytes.Split(data, []byte("\n"))
	// What follows the last line end is still being written.
	for _, line := range slices.Backward(lines[:len(lines)-1]) {
		switch kindOf(line) {
		case EventStderr:
			stderr.prepend(line)
		case EventCheckOutput:
			output.prepend(line)
		case EventChecked:
			verdict, output = eventOf(line), tailBuilder{}
		case EventCheck:
			e := eventOf(line)
			check := CheckReport{Seq: e.Seq, Tool: e.Tool}
			// A long transcript may have lost this check's end, and the next one's start.
			if verdict.Kind == "" || verdict.Tool == e.Tool {
				check.Ended, check.Failure, check.Output = verdict.Kind != "", verdict.Text, output.joined()
			}
			o.Checks, verdict, output = append(o.Checks, check), Event{}, tailBuilder{}
		}
	}
	slices.Reverse(o.Checks)
	o.Stderr = stderr.joined()
	return o, nil
}

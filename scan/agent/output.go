package agent

import (
	"bytes"
	"fmt"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	// So much of a stream is passed on as fast as it comes. After that it is
	// passed on at each beat, and a flood loses all but the last maxPerBeat.
	stdoutBurst = 8 << 20
	stderrBurst = 1 << 20
	beat        = 100 * time.Millisecond
	maxPerBeat  = 256 << 10
	// eventCost is about what an event takes beside its text.
	eventCost = 80
	// More lines than this at once share events.
	maxSingleLines = 500
	maxLine        = 64 << 10
)

// output makes events of a stream of text: one of each line, and of as much of an
// unfinished line as has come within a beat. A flood never makes the program wait for the disk.
type output struct {
	// like has the Kind and Tool of each event.
	like Event
	// emit is called by one goroutine at a time, and not after close.
	emit  func(Event)
	burst int

	mu      sync.Mutex
	pending []byte
	dropped int
	timer   *time.Timer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pending = append(o.pending, p...)
	switch {
	case o.burst > 0 && len(o.pending) > maxLine:
		o.pass(wholeRunes(o.pending))
	case o.burst > 0:
		o.pass(bytes.LastIndexByte(o.pending, '\n') + 1)
	case len(o.pending) > 2*maxPerBeat:
		n := len(o.pending) - maxPerBeat
		o.pending, o.dropped = append(o.pending[:0], o.pending[n:]...), o.dropped+n
	}
	if len(o.pending) > 0 && o.timer == nil {
		o.timer = time.AfterFunc(beat, o.tick)
	}
	return len(p), nil
}

func (o *output) tick() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.timer = nil
	o.pass(wholeRunes(o.pending))
}

// close passes on the rest, as a line that has ended.
func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.timer != nil {
		o.timer.Stop()
	}
	if len(o.pending) > 0 && !bytes.HasSuffix(o.pending, []byte("\n")) {
		o.pending = append(o.pending, '\n')
	}
	o.pass(len(o.pending))
}

// pass emits the first n bytes that are pending.
func (o *output) pass(n int) {
	if o.dropped > 0 {
		o.emit(Event{Kind: EventCut, Text: fmt.Sprintf("%d bytes of a flood", o.dropped)})
		o.dropped = 0
	}
	lineEnd := bytes.IndexByte
	if bytes.Count(o.pending[:n], []byte("\n")) > maxSingleLines {
		lineEnd = bytes.LastIndexByte
	}
	for rest := o.pending[:n]; len(rest) > 0; {
		piece := rest[:min(len(rest), maxLine)]
		if end := lineEnd(piece, '\n'); end >= 0 {
			piece = piece[:end+1]
		} else if len(piece) < len(rest) {
			piece = piece[:wholeRunes(piece)]
		}
		rest, o.burst = rest[len(piece):], o.burst-len(piece)-eventCost

		e := o.like
		text, ended := bytes.CutSuffix(piece, []byte("\n"))
		e.Text, e.Partial = string(bytes.TrimSuffix(text, []byte("\r"))), !ended
		o.emit(e)
	}
	o.pending = append(o.pending[:0], o.pending[n:]...)
}

// wholeRunes gives the length of text without a last character that is still incomplete.
func wholeRunes(text []byte) int {
	for i := max(len(text)-utf8.UTFMax+1, 0); i < len(text); i++ {
		if !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}

package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"taskboard/store/secret"
	"taskboard/store/task"
)

const (
	// A transcript that outgrows maxTranscript loses its middle, and keeps about keptEnd of each end.
	maxTranscript = 9 << 20
	keptEnd       = 3 << 20
	// maxToolText bounds a tool's input and its output, each.
	maxToolText = 16 << 10
)

// transcript writes a run's events to a file as they arrive, one a line. It is safe for
// concurrent use, and ignores every error: the work matters more than its record.
type transcript struct {
	path   string
	masker secret.Masker

	mu sync.Mutex
	// stored has no file if that could not be opened.
	stored
	seq  int64
	line bytes.Buffer
}

// BeginTranscript makes an empty transcript, unless there is one.
func BeginTranscript(path string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o777)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		_ = file.Close()
	}
}

func createTranscript(path string, m secret.Masker) *transcript {
	BeginTranscript(path)
	return continueTranscript(path, m)
}

// continueTranscript goes on with the transcript at path, if there is one.
func continueTranscript(path string, m secret.Masker) *transcript {
	t := &transcript{path: path, masker: m}
	s, err := openStored(path, os.O_RDWR|os.O_APPEND)
	if err == nil {
		t.stored, t.seq = s, s.last().Seq
	}
	return t
}

// LogEnd ends a run's transcript with its outcome, which is known only after its check.
func LogEnd(path string, run task.Run) {
	t := continueTranscript(path, secret.Masker{})
	defer t.close()
	t.add(End(run))
}

// End is the last event of a run with this receipt.
func End(run task.Run) Event {
	return Event{Kind: EventEnd, At: run.Ended, Outcome: run.Outcome, Text: run.Detail, Usage: run.Usage}
}

// close is a method of its own so that, deferred, it closes the file that dropMiddle has left.
func (t *transcript) close() { t.stored.close() }

// add masks again what was masked as output, since decoding it may have brought a secret to light.
func (t *transcript) add(e Event) {
	if e.Kind == EventWorking || e.Kind == EventAnswering || e.Kind == EventRecovered {
		return
	}
	fit := func(text string, limit int) string { return cutMiddle(t.masker.Mask(text), limit) }
	e.Tool, e.Call, e.Text = fit(e.Tool, 256), fit(e.Call, 256), fit(e.Text, maxResult)
	e.Input, e.Output = fit(e.Input, maxToolText), fit(e.Output, maxToolText)
	if e.At.IsZero() {
		e.At = time.Now().UTC().Truncate(time.Millisecond)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.file == nil {
		return
	}
	e.Seq = t.seq + 1
	line := t.encode(e)
	if t.size+int64(len(line)) > maxTranscript && t.dropMiddle() != nil {
		return
	}
	if _, err := t.file.Write(line); err != nil {
		_ = t.file.Truncate(t.size) // half a line would spoil the next
		return
	}
	t.size, t.seq = t.size+int64(len(line)), e.Seq
}

// encode gives a line that is valid until the next call. It is empty for an event that JSON cannot hold.
func (t *transcript) encode(e Event) []byte {
	t.line.Reset()
	encoder := json.NewEncoder(&t.line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(e)
	return t.line.Bytes()
}

// dropMiddle replaces the file in one step, so a reader sees either version whole. The
// event that marks the gap takes the number of the last one dropped: no other changes its own.
func (t *transcript) dropMiddle() error {
	headEnd, _ := t.from(keptEnd)
	tailStart, seq := t.from(t.size - keptEnd)
	gap := toJSON(Event{Seq: seq - 1, Kind: EventCut, Text: "the middle of a long transcript"}) + "\n"
	file, err := os.OpenFile(t.path+".new", os.O_RDWR|os.O_APPEND|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.MultiReader(
		io.NewSectionReader(t.file, 0, headEnd), bytes.NewBufferString(gap), io.NewSectionReader(t.file, tailStart, t.size-tailStart)))
	if err == nil {
		err = os.Rename(file.Name(), t.path)
	}
	if err != nil {
		return errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	t.close()
	t.stored = stored{file, size}
	return nil
}

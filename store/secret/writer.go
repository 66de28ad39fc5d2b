package secret

import (
	"bytes"
	"io"
	"slices"
)

const (
	// longLine is how much of one line a Writer gathers before it passes a part on.
	longLine = 32 << 10
	// longestURL is more than urlPassword can match.
	longestURL = 8 << 10
)

// Writer masks a stream, however it is split into writes. It holds back a line until that ends.
type Writer struct {
	masker Masker
	to     io.Writer
	held   []byte
	// reach is the length of the longest secret.
	reach int
}

// Writer returns a Writer that passes masked text to `to`. The caller flushes it at the stream's end.
func (m Masker) Writer(to io.Writer) *Writer {
	w := &Writer{masker: m, to: to, reach: longestURL}
	for _, value := range m.values {
		w.reach = max(w.reach, len(value))
	}
	return w
}

func (w *Writer) Write(p []byte) (int, error) {
	w.held = append(w.held, p...)
	if end := bytes.LastIndexByte(p, '\n'); end >= 0 {
		return len(p), w.pass(len(w.held) - len(p) + end + 1)
	}
	if len(w.held) > longLine+w.reach {
		return len(p), w.pass(w.safeCut())
	}
	return len(p), nil
}

// Flush passes on a last line that has no end.
func (w *Writer) Flush() error { return w.pass(len(w.held)) }

// safeCut gives a place in an unfinished line that no secret lies across, whatever follows.
func (w *Writer) safeCut() int {
	cut := len(w.held) - w.reach
	spans := w.find(w.held)
	slices.SortFunc(spans, func(a, b span) int { return b.from - a.from })
	for _, s := range spans {
		if s.from < cut && cut < s.to {
			cut = s.from
		}
	}
	return cut
}

func (w *Writer) pass(n int) error {
	if n == 0 {
		return nil
	}
	text := w.held[:n]
	if spans := w.find(text); len(spans) > 0 {
		text = []byte(mask(string(text), spans))
	}
	_, err := w.to.Write(text)
	w.held = slices.Delete(w.held, 0, n)
	return err
}

// find copies no text that is plainly free of secrets, as most of a flood is.
func (w *Writer) find(text []byte) []span {
	has := func(value string) bool { return bytes.Contains(text, []byte(value)) }
	if !has("://") && !slices.ContainsFunc(w.masker.values, has) {
		return nil
	}
	return w.masker.find(string(text))
}

package secret

import (
	"bytes"
	"io"
	"slices"
)

// longestURL is more than urlPassword can match.
const longestURL = 8 << 10

// Writer masks a stream, however it is split into writes. It holds back only
// an end of an unfinished line that may yet turn out to be a secret.
type Writer struct {
	masker Masker
	to     io.Writer
	held   []byte
}

// Writer returns a Writer that passes masked text to `to`. The caller flushes it at the stream's end.
func (m Masker) Writer(to io.Writer) *Writer { return &Writer{masker: m, to: to} }

func (w *Writer) Write(p []byte) (int, error) {
	w.held = append(w.held, p...)
	return len(p), w.pass(w.safeCut())
}

// Flush passes on what is held back.
func (w *Writer) Flush() error { return w.pass(len(w.held)) }

// safeCut gives the last place that no secret lies across, whatever follows.
func (w *Writer) safeCut() int {
	start := bytes.LastIndexByte(w.held, '\n') + 1
	line := w.held[start:]
	cut := openURL(line)
	for _, value := range w.masker.values {
		cut = min(cut, begun(line, value))
	}
	if cut == 0 {
		return start
	}
	spans := w.find(line)
	slices.SortFunc(spans, func(a, b span) int { return b.from - a.from })
	for _, s := range spans {
		if s.from < cut && cut < s.to {
			cut = s.from
		}
	}
	return start + cut
}

// begun gives where the longest end of text starts that is a beginning of value. With none, that is its length.
func begun(text []byte, value string) int {
	for i := max(len(text)-len(value)+1, 0); i < len(text); i++ {
		if string(text[i:]) == value[:len(text)-i] {
			return i
		}
	}
	return len(text)
}

// openURL gives the place of the "://" of a URL that may go on after text. With none, that is its length.
func openURL(text []byte) int {
	word := max(len(text)-longestURL, 0)
	word += bytes.LastIndexByte(text[word:], ' ') + 1
	if i := bytes.Index(text[word:], []byte("://")); i >= 0 {
		return word + i
	}
	return begun(text, "://")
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

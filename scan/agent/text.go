package agent

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"taskboard/store/task"
)

const (
	maxResult = 256 << 10
	maxStderr = 8 << 10
	// maxCheckOutput leaves a check's output whole as one piece of a prompt.
	maxCheckOutput = 30 << 10
	// maxWords bounds each of the two parts of a failure's one line: the
	// cause, and the program's last words.
	maxWords = 1000
	cutMark  = " [... cut]"
	gapMark  = "\n[... cut ...]\n"
)

// Cut returns text if it has at most limit bytes. Otherwise it returns as many
// whole characters as fit in limit together with a mark that says it was cut.
func Cut(text string, limit int) string {
	switch {
	case len(text) <= limit:
		return text
	case limit < len(cutMark):
		return head(text, max(limit, 0))
	}
	return head(text, limit-len(cutMark)) + cutMark
}

func head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "")
}

func tail(text string, n int) string {
	return strings.ToValidUTF8(text[max(len(text)-n, 0):], "")
}

// toText makes any bytes valid UTF-8 with no NUL, which git would take for a
// binary file, and no blank lines around it.
func toText(raw string) string {
	text := strings.ReplaceAll(strings.ToValidUTF8(raw, "\ufffd"), "\x00", "\ufffd")
	return strings.TrimLeft(strings.TrimRightFunc(text, unicode.IsSpace), "\r\n")
}

// shorten makes text of at most limit bytes, giving up the middle.
func shorten(raw string, limit int) string { return cutMiddle(toText(raw), limit) }

// cutMiddle keeps both ends of a text: the last lines are often its conclusion.
func cutMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	half := (limit - len(gapMark)) / 2
	return head(text, half) + gapMark + tail(text, half)
}

func oneLine(text string) string { return task.Fold(toText(text)) }

// explained is an error on one line.
type explained struct {
	cause         error
	line, printed string
}

func (e explained) Error() string { return e.line }
func (e explained) Unwrap() error { return e.cause }

// Printed gives the output of the failed check that err stands for, or "".
func Printed(err error) string {
	e, _ := errors.AsType[explained](err)
	return e.printed
}

// explain adds the end of what a program printed to the error of its run.
func explain(err error, printed string) error {
	line, words := Cut(oneLine(err.Error()), maxWords), oneLine(printed)
	switch {
	case len(words) > maxWords:
		line += ": ..." + tail(words, maxWords)
	case words != "":
		line += ": " + words
	}
	return explained{err, line, printed}
}

// excerpt keeps the start and the end of a stream of any length.
type excerpt struct {
	limit       int
	size        int64
	first, last []byte
}

func (e *excerpt) Write(p []byte) (int, error) {
	e.size += int64(len(p))
	n := min(len(p), e.limit-len(e.first))
	e.first, e.last = append(e.first, p[:n]...), append(e.last, p[n:]...)
	if len(e.last) > 2*e.limit {
		e.last = append(e.last[:0], e.last[len(e.last)-e.limit:]...)
	}
	return len(p), nil
}

// text has at most limit bytes.
func (e *excerpt) text() string {
	if e.size == int64(len(e.first)+len(e.last)) {
		return shorten(string(e.first)+string(e.last), e.limit)
	}
	half := (e.limit - len(gapMark)) / 2
	return toText(head(toText(string(e.first)), half) + gapMark + tail(toText(string(e.last)), half))
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

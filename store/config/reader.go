package config

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"taskboard/store/task"
)

// ErrNewer is wrapped by the error for settings whose format is newer than this program reads.
var ErrNewer = errors.New("upgrade taskboard")

// maxSize is the most bytes that a settings file may have.
const maxSize = 256 << 10

// YAML gives a meaning to a value that starts with @, * or !, but people write
// names and patterns that way. The parser sees Unicode noncharacters instead.
const (
	signs    = "@*!"
	standIns = "\ufdd0\ufdd1\ufdd2"
)

func swap(text, from, to string) string {
	if !strings.ContainsAny(text, from) {
		return text
	}
	replacements := []rune(to)
	for i, r := range []rune(from) {
		text = strings.ReplaceAll(text, string(r), string(replacements[i]))
	}
	return text
}

// reader reads one settings file and collects its problems.
type reader struct {
	path     string
	problems task.Problems
}

func (r *reader) fault(line int, fix, cause string, args ...any) {
	r.problems = append(r.problems, task.Problem{Path: r.path, Line: line, Cause: fmt.Sprintf(cause, args...), Fix: fix})
}

// document parses data. It is nil if there are no settings or they cannot be read.
func (r *reader) document(data []byte) *yaml.Node {
	if len(data) > maxSize {
		r.fault(1, "shorten it", "the file is larger than %d KiB", maxSize>>10)
		return nil
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	if i := strings.IndexAny(text, "\x00"+string(utf8.RuneError)); i >= 0 || err != nil {
		r.fault(1+strings.Count(text[:max(i, 0)], "\n"), "save the file as UTF-8", "the text is not Unicode")
		return nil
	}
	for _, marker := range []string{"\n<<<<<<< ", "\n>>>>>>> "} {
		if before, _, found := strings.Cut("\n"+text, marker); found {
			r.fault(1+strings.Count(before, "\n"), "keep one side and delete the markers", "the file has conflict markers")
			return nil
		}
	}
	var found *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(swap(text, signs, standIns))); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return found
		case err != nil:
			r.syntax(err, text)
			return nil
		case len(doc.Content) == 0 || isEmpty(doc.Content[0]):
		case found != nil:
			r.fault(doc.Line, "remove the --- line", "a second YAML document begins here")
			return found
		case !r.restore(&doc):
			return nil
		default:
			found = &doc
		}
	}
}

func (r *reader) syntax(err error, text string) {
	line, message := 1, err.Error()
	if e, ok := errors.AsType[*yaml.LoadError](err); ok {
		line, message = e.Mark.Line, e.Message
		if e.ContextMark.Line > 0 && (strings.Contains(e.ContextMsg, "flow") || strings.Contains(e.ContextMsg, "key") || strings.Contains(e.ContextMsg, "quoted")) {
			line = e.ContextMark.Line // where the unfinished thing began
		}
	}
	// The parser names none of these, and may notice them a line late.
	lines := strings.Split(text, "\n")
	for i := max(line-2, 0); i < min(line, len(lines)); i++ {
		switch start := strings.TrimLeft(lines[i], " "); {
		case strings.HasPrefix(start, "\t"):
			r.fault(i+1, "indent with spaces", "the line is indented with a tab")
		case strings.HasPrefix(start, "```"):
			r.fault(i+1, "delete the ``` lines", "the settings are inside a Markdown code fence")
		case strings.Contains(start, ":\u00a0"):
			r.fault(i+1, "type a plain space there", "a no-break space follows the colon")
		default:
			continue
		}
		return
	}
	r.fault(line, "write key: value, indent with spaces, and close quotes and brackets", "bad YAML: %s", message)
}

// restore puts the signs back. It refuses an anchor, since its aliases were read as text.
func (r *reader) restore(n *yaml.Node) bool {
	if n.Anchor != "" {
		r.fault(n.Line, "write the value out, or quote it if it starts with &", "YAML anchors and aliases are not allowed")
		return false
	}
	for _, text := range []*string{&n.Value, &n.HeadComment, &n.LineComment, &n.FootComment} {
		*text = swap(*text, standIns, signs)
	}
	for _, child := range n.Content {
		if !r.restore(child) {
			return false
		}
	}
	return true
}

// settings gives the top-level entries of doc other than format, which it
// checks. Nothing else in a newer file can be judged, so that is an error.
func (r *reader) settings(doc *yaml.Node, newest int) (entries []entry, format int, err error) {
	if doc == nil {
		return nil, 0, nil
	}
	for _, e := range r.entries(entry{key: "the file", value: doc.Content[0]}, task.Bare) {
		if e.normal != "format" {
			entries = append(entries, e)
			continue
		}
		text := r.text(e)
		n, err := strconv.ParseFloat(text, 64)
		switch {
		case text == "":
		case n > float64(newest):
			return nil, 0, fmt.Errorf("%s:%d: format %.20s is newer than format %d, which this program reads; %w", r.path, e.line, text, newest, ErrNewer)
		case err != nil || n < 1 || n != math.Trunc(n):
			r.fault(e.line, fmt.Sprintf("write format: %d", newest), "unknown format %.80q", text)
		default:
			format = int(n)
		}
	}
	return entries, format, nil
}

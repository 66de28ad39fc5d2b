package config

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/hbollon/go-edlib"
	"go.yaml.in/yaml/v4"

	"taskboard/store/schedule"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// entry is one key with its value.
type entry struct {
	// key is as written, and normal the form in which keys are compared.
	key, normal string
	line        int
	value       *yaml.Node
}

func verbatim(key string) string { return key }

func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && (n.Value == "" || n.ShortTag() == "!!null")
}

// entries reads a mapping. Of keys that are the same in their normal form,
// the first counts and the others are faults.
func (r *reader) entries(parent entry, normalize func(string) string) []entry {
	n := parent.value
	if isEmpty(n) {
		return nil
	}
	if n.Kind != yaml.MappingNode {
		r.fault(n.Line, "write one key: value a line, with a space after the colon", "%.80s does not hold keys with values", parent.key)
		return nil
	}
	var entries []entry
	seen := map[string]int{}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		e := entry{key: key.Value, normal: normalize(key.Value), line: key.Line, value: n.Content[i+1]}
		if first, ok := seen[e.normal]; ok {
			r.fault(e.line, "keep one of them", "duplicate key %.80q, first on line %d", e.key, first)
			continue
		}
		seen[e.normal] = e.line
		entries = append(entries, e)
	}
	return entries
}

// text reads one value as it was typed, so 012 stays 012. It is "" if there is none.
func (r *reader) text(e entry) string {
	if e.value.Kind != yaml.ScalarNode {
		r.fault(e.line, "write one value after the colon, in quotes if it holds brackets", "%.80q takes one value", e.key)
		return ""
	}
	if isEmpty(e.value) {
		return ""
	}
	return e.value.Value
}

// items reads a list of values, or one value as a list. Each item has the list's key.
func (r *reader) items(e entry) []entry {
	nodes := e.value.Content
	switch {
	case isEmpty(e.value):
		return nil
	case e.value.Kind != yaml.SequenceNode:
		nodes = []*yaml.Node{e.value}
	}
	var items []entry
	for _, n := range nodes {
		if n.Kind != yaml.ScalarNode {
			r.fault(n.Line, "write [one, two], with quotes around a value that holds brackets, braces or a colon", "%.80q takes a list of plain values", e.key)
			return nil
		}
		items = append(items, entry{key: e.key, normal: e.normal, line: n.Line, value: n})
	}
	return items
}

// words reads a list whose values hold no commas, so the brackets may be left out.
func (r *reader) words(e entry) []string {
	var words []string
	for _, item := range r.items(e) {
		for word := range strings.SplitSeq(r.text(item), ",") {
			word = strings.TrimSpace(word)
			if word != "" {
				words = append(words, word)
			}
		}
	}
	return words
}

// number sets *into if e holds a whole number of at least least.
func (r *reader) number(e entry, least int, into *int) {
	text := r.text(e)
	n, err := strconv.Atoi(text)
	if err == nil && n >= least {
		*into = n
	} else if text != "" {
		r.fault(e.line, fmt.Sprintf("write a whole number, %d or more", least), "%s cannot be %.80q", e.key, text)
	}
}

// dollars sets *into if e holds an amount.
func (r *reader) dollars(e entry, into *float64) {
	text := r.text(e)
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err == nil && usd >= 0 && !math.IsInf(usd, 0) {
		*into = usd
	} else if text != "" {
		r.fault(e.line, "write an amount such as 2.50, or 0 for no budget", "%s cannot be %.80q", e.key, text)
	}
}

// boolean reads a yes or no as a task file does. With no value it is false.
func (r *reader) boolean(e entry) bool {
	text := r.text(e)
	on, ok := taskfile.ParseSwitch(text)
	if text != "" && !ok {
		r.fault(e.line, "write true or false", "%s cannot be %.80q", e.key, text)
	}
	return on
}

// unknown reports e as a fault, and returns the known key that it nearly is, if any.
func (r *reader) unknown(e entry, known ...string) (meant string) {
	fix := "use one of " + strings.Join(known, ", ")
	// Without a space after its colon, a key runs on into a value that may be secret.
	written, _, _ := strings.Cut(e.key, ":")
	nearest := 3
	for _, key := range known {
		if len(written) > 2*len(key) {
			continue
		}
		edits := edlib.LevenshteinDistance(task.Bare(written), task.Bare(key))
		if edits < nearest {
			nearest, meant, fix = edits, key, "write "+key
		}
	}
	r.fault(e.line, fix, "unknown key %.80q", written)
	return meant
}

// soften turns the latest fault into a warning.
func (r *reader) soften() { r.problems[len(r.problems)-1].Warning = true }

// duration sets *into if e holds a length of time.
func (r *reader) duration(e entry, into *time.Duration) {
	text := r.text(e)
	if text == "" {
		return
	}
	d, err := schedule.ParseDuration(text)
	if r.accept(e, err) {
		*into = d
	}
}

// accept reports whether err, from package schedule, is nil. If not, it is a fault of e.
func (r *reader) accept(e entry, err error) bool {
	if bad, ok := errors.AsType[*schedule.Error](err); ok {
		r.fault(e.line, bad.Fix, "%s: %s", e.key, bad.Cause)
	}
	return err == nil
}

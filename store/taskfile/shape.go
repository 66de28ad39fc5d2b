package taskfile

import (
	"strings"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

// A Shape is a kind of value. It decides how a key is written and merged, and
// the kind of its flag, its MCP argument and its control in the editor.
type Shape int

// The shapes.
const (
	Line Shape = iota + 1
	Paragraphs
	Number
	Switch
	Duration
	Time
	List
	// Schedule has parts, which each front end offers in its own way.
	Schedule
	// Steps is a YAML list, which is also its text. Steps hold the table's
	// own keys, so the table cannot name the functions that read and show them.
	Steps
)

// A Value ties a key to its field of a task.Spec.
type Value struct {
	Shape Shape
	read  func(*task.Spec, typed) *fault
	show  func(*task.Spec) string
	items func(*task.Spec) []string
}

// typed is the text given for a key, never empty, with what its meaning may depend on.
type typed struct {
	key  task.Key
	text string
	when schedule.When
	Context
}

func value[T any](shape Shape, field func(*task.Spec) *T, read func(typed) (T, *fault), show func(T) string) Value {
	return Value{
		Shape: shape,
		show:  func(s *task.Spec) string { return show(*field(s)) },
		read: func(s *task.Spec, t typed) (bad *fault) {
			*field(s), bad = read(t)
			return bad
		},
	}
}

func word[T ~string](field func(*task.Spec) *T, read func(typed) (T, *fault)) Value {
	return value(Line, field, read, func(word T) string { return string(word) })
}

func paragraphs(field func(*task.Spec) *string) Value {
	v := word(field, func(t typed) (string, *fault) { return t.text, nil })
	v.Shape = Paragraphs
	return v
}

func list[T ~string](field func(*task.Spec) *[]T, read func(typed) ([]T, *fault)) Value {
	v := value(List, field, read, func(items []T) string { return strings.Join(texts(items), ", ") })
	v.items = func(s *task.Spec) []string { return texts(*field(s)) }
	return v
}

// byText is for a reader that needs only the text.
func byText[T any](read func(string) (T, *fault)) func(typed) (T, *fault) {
	return func(t typed) (T, *fault) { return read(t.text) }
}

func texts[T ~string](items []T) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = string(item)
	}
	return all
}

// fieldOf gives a key's entry in the table, or one with no shape.
func fieldOf(key task.Key) Field {
	for i := range table {
		if table[i].Key == key {
			return table[i]
		}
	}
	return Field{}
}

func isList(key task.Key) bool { return fieldOf(key).Shape == List }

func itemsOf(s task.Spec, key task.Key) []string { return fieldOf(key).items(&s) }

// Set gives one key of s the value that a person typed on a command line or in
// a form. Empty text resets the key, and lists are split on commas. A time
// with no offset is in the zone of s.When, so set that first, by its fields.
// After an error, which is a task.ErrInvalid, s is as it was.
func Set(s *task.Spec, key task.Key, text string, c Context) error {
	if shape := fieldOf(key).Shape; shape == 0 || shape == Schedule {
		return task.Invalid("%s is not a key with a single value", excerpt(string(key)))
	}
	next := *s
	if bad := assign(&next, key, text, c); bad != nil {
		return bad.err()
	}
	*s = next
	return nil
}

func assign(s *task.Spec, key task.Key, text string, c Context) *fault {
	f := fieldOf(key)
	text = tidy(text)
	if f.Shape != Paragraphs && f.Shape != Steps {
		text = strings.TrimSpace(text)
	}
	if text == "" {
		*s = s.With(task.Defaults(), key)
		return nil
	}
	if f.Shape == Steps {
		var bad *fault
		s.Steps, bad = readSteps(typed{key, text, s.When, c})
		return bad
	}
	return f.read(s, typed{key, text, s.When, c})
}

// Show gives a value as a person would type it, or "" if the key is not set.
// Set reads it back, except for `when`.
func Show(s task.Spec, key task.Key) string {
	f := fieldOf(key)
	switch f.Shape {
	case 0:
		return ""
	case Steps:
		return showSteps(s.Steps)
	default:
		return f.show(&s)
	}
}

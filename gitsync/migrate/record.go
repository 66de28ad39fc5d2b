package migrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// record is an object of another tool: its values are text, lists and objects.
// Reading a key takes it out, so what remains is what no reader had a use for.
type record map[string]any

func readJSON(path string) (any, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return decode(text)
}

// decode reads one JSON value, keeping numbers as they were written.
func decode(text string) (any, error) {
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && strings.Contains(text, "\n") {
		return nil, fmt.Errorf("line %d is not JSON: %w", 1+strings.Count(text[:syntax.Offset-1], "\n"), err)
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty")
	case err != nil:
		return nil, fmt.Errorf("it is not JSON: %w", err)
	case strings.TrimSpace(text[decoder.InputOffset():]) != "":
		return nil, errors.New("more text follows the JSON value")
	}
	return value, nil
}

// fold makes case, spaces and punctuation not matter in a key or a status.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, word)
}

// take removes key, in any spelling, and returns its value.
func (r record) take(key string) any {
	if _, exact := r[key]; !exact {
		spelled, want := "", fold(key)
		for other := range r {
			if other > spelled && fold(other) == want {
				spelled = other
			}
		}
		if spelled != "" {
			key = spelled
		}
	}
	value := r[key]
	delete(r, key)
	return value
}

// text takes the first of the keys that has a value.
func (r record) text(keys ...string) string {
	for _, key := range keys {
		if text := show(r.take(key)); strings.TrimSpace(text) != "" {
			return text
		}
	}
	return ""
}

// word is text without the space around it.
func (r record) word(keys ...string) string { return strings.TrimSpace(r.text(keys...)) }

// words takes a list of text, or one text where a list goes.
func (r record) words(key string) []string {
	var words []string
	for _, value := range list(r.take(key)) {
		if word := strings.TrimSpace(show(value)); word != "" {
			words = append(words, word)
		}
	}
	return words
}

// keys lists the remaining keys whose values say something.
func (r record) keys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r)), func(key string) bool {
		return slices.Contains([]string{"", "{}", "[]"}, strings.TrimSpace(show(r[key])))
	})
}

func list(value any) []any {
	if values, ok := value.([]any); ok || value == nil {
		return values
	}
	return []any{value}
}

// object gives nil, which reads as an empty record, for any other value.
func object(value any) record {
	fields, _ := value.(map[string]any)
	return fields
}

// show spells text as it is and anything else as JSON.
func show(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSpace(b.String())
}

func isTrue(value any) bool { return fold(show(value)) == "true" || show(value) == "1" }

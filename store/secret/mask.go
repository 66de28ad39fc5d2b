package secret

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// Mark stands where a secret was.
const Mark = "***"

// Masker replaces secrets by Mark. The zero value masks only the passwords in URLs.
type Masker struct {
	// values holds no line end, so a text can be masked line by line.
	values []string
}

// New returns a Masker for the secrets among KEY=VALUE pairs.
func New(pairs []string) Masker {
	var m Masker
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if isSecret(name, value) {
			m.add(value)
		}
		m.add(connectionPassword(value))
		for _, s := range urlPasswords(value) {
			m.add(value[s.start:s.end])
			decoded, _ := url.PathUnescape(value[s.start:s.end])
			m.add(decoded)
		}
	}
	slices.Sort(m.values)
	m.values = slices.Compact(m.values)
	return m
}

// add takes in each line of a value: as it is, and as JSON and URLs write it.
func (m *Masker) add(value string) {
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) < minLength {
			continue
		}
		plainJSON := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
		quoted, _ := json.Marshal(line)
		m.values = append(m.values, line, plainJSON.Replace(line), string(quoted[1:len(quoted)-1]), url.QueryEscape(line))
	}
}

// Mask returns text without its secrets. Call it before cutting text: half a secret is not recognised.
func (m Masker) Mask(text string) string { return mask(text, m.find(text)) }

// MaskAll masks each of the texts, in a new list.
func (m Masker) MaskAll(texts []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = m.Mask(text)
	}
	return texts
}

// find gives the secrets in text in the order of their starts. They may overlap.
func (m Masker) find(text string) []span {
	spans := urlPasswords(text)
	for _, value := range m.values {
		for next := 0; ; {
			i := strings.Index(text[next:], value)
			if i < 0 {
				break
			}
			start := next + i
			next = start + len(value)
			spans = append(spans, span{start, start, next, next})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}

func mask(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var b strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			b.WriteString(text[done:s.start])
			b.WriteString(Mark)
		}
		done = max(done, s.end)
	}
	b.WriteString(text[done:])
	return b.String()
}

// ValuesIn gives those of the masker's secrets that stand in text. Unlike Mask
// it passes over the password of an unknown URL, as code has in its examples.
func (m Masker) ValuesIn(text string) (found []string) {
	for _, value := range m.values {
		if strings.Contains(text, value) {
			found = append(found, value)
		}
	}
	return found
}

package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Sizes in bytes of JSON. No token is shorter than a byte, so a result stays
// under the 25,000 tokens at which Claude Code refuses one, whatever its text.
const (
	maxResult = 20_000
	maxRow    = 1_000
	// envelope is room for a page's total and next offset.
	envelope = 100
)

// object is a result, or part of one, under the field names of package api.
type object map[string]any

// encode is for plain data, which always encodes.
func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n")
}

// objectOf unites the fields of the values.
func objectOf(values ...any) object {
	o := object{}
	for _, value := range values {
		_ = json.Unmarshal([]byte(encode(value)), &o)
	}
	return o
}

// prefix gives at most n bytes of text, ending between characters.
func prefix(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "")
}

// fit shortens the longest fields until the object has at most limit bytes,
// and says under `cut` which they are and how to read them whole.
func (o object) fit(limit int) object {
	sizes, whole, cut := map[string]int{}, map[string]int{}, object{}
	for name, value := range o {
		if name != "id" {
			sizes[name] = len(encode(value))
		}
	}
	maps.Copy(whole, sizes)
	for len(sizes) > 0 && len(encode(o)) > limit {
		name := slices.MaxFunc(slices.Sorted(maps.Keys(sizes)), func(a, b string) int { return sizes[a] - sizes[b] })
		o[name] = shorten(o[name], min(sizes[name]*3/4, limit), name == "comments")
		size := len(encode(o[name]))
		if size == sizes[name] {
			delete(sizes, name)
			continue
		}
		sizes[name], o["cut"] = size, cut
		cut[name] = fmt.Sprintf("%d of %d bytes; task_show with part=%s reads it whole", size, whole[name], name)
	}
	return o
}

// shorten brings a value near a size. A list keeps its first items, or with
// newest its last. Of an object, only the text and large parts are shortened.
func shorten(value any, size int, newest bool) any {
	switch value := value.(type) {
	case string:
		return prefix(value, min(size, len(value)*7/8))
	case map[string]any:
		for name, part := range value {
			if name == "text" || len(encode(part)) > size/2 {
				value[name] = shorten(part, size, false)
			}
		}
	case []any:
		at := func(n int) int {
			if newest {
				return len(value) - 1 - n
			}
			return n
		}
		n := 0
		for room := size; n < len(value); n++ {
			room -= len(encode(value[at(n)])) + 1
			if room < 0 {
				break
			}
		}
		switch {
		case n == 0 && len(value) > 0:
			return []any{shorten(value[at(0)], size, false)}
		case newest:
			return value[len(value)-n:]
		}
		return value[:n]
	}
	return value
}

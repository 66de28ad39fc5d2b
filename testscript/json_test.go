package testscript

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// lookup follows a path into a JSON value. A * takes every item of a list, and joins what it finds with spaces.
func lookup(value any, path []string) (string, error) {
	if len(path) == 0 {
		if text, ok := value.(string); ok {
			return text, nil
		}
		data, err := json.Marshal(value)
		return string(data), err
	}
	switch value := value.(type) {
	case map[string]any:
		if field, ok := value[path[0]]; ok {
			return lookup(field, path[1:])
		}
	case []any:
		if path[0] == "*" {
			found := make([]string, len(value))
			for i, item := range value {
				var err error
				found[i], err = lookup(item, path[1:])
				if err != nil {
					return "", err
				}
			}
			return strings.Join(found, " "), nil
		}
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(value) && -i <= len(value) {
			return lookup(value[(i+len(value))%len(value)], path[1:])
		}
	}
	return "", fmt.Errorf("no %q in %v", path[0], value)
}

// jsonText is a tool's or a command's result, to be checked by path.
type jsonText struct {
	testing.TB
	raw string
}

// at gives "" for a path that is not there.
func (a jsonText) at(path string) string {
	var value any
	noError(a, json.Unmarshal([]byte(a.raw), &value))
	found, _ := lookup(value, strings.Split(path, "."))
	return found
}

func (a jsonText) is(path, want string) jsonText {
	a.Helper()
	if got := a.at(path); got != want {
		a.Errorf("%s is %.200q, want %q, in %.500s", path, got, want, a.raw)
	}
	return a
}

func (a jsonText) has(path, want string) jsonText {
	a.Helper()
	if got := a.at(path); !strings.Contains(got, want) {
		a.Errorf("%s is %.500q, without %q", path, got, want)
	}
	return a
}

package mcp

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"taskboard/store/task"
)

// kind is a type of JSON Schema.
type kind string

const (
	text   kind = "string"
	number kind = "integer"
	flag   kind = "boolean"
	list   kind = "array"
	group  kind = "object"
)

// param is one argument of a tool. The same value gives its schema and reads it.
type param struct {
	name     string
	kind     kind
	about    string
	required bool
	// fields are those of a group.
	fields []param
}

// schema uses one plain type for each value: some model providers refuse unions.
func schema(params []param) object {
	properties, required := object{}, []string{}
	for _, p := range params {
		s := object{"type": p.kind}
		switch p.kind {
		case list:
			s["items"] = object{"type": text}
		case group:
			s = schema(p.fields)
		}
		if p.about != "" {
			s["description"] = p.about
		}
		properties[p.name] = s
		if p.required {
			required = append(required, p.name)
		}
	}
	s := object{"type": group, "properties": properties}
	if len(required) > 0 {
		s["required"] = required
	}
	return s
}

// arguments holds what was given, as a person would type it. A group's fields
// are named like "when.tz", and a group that was given empty has the value "".
type arguments map[string][]string

func (a arguments) text(name string) string { return strings.Join(a[name], ",") }
func (a arguments) flag(name string) bool   { return a.text(name) == "true" }

func (a arguments) number(name string) int {
	n, _ := strconv.Atoi(a.text(name))
	return n
}

// values gives a list, split at commas too.
func (a arguments) values(name string) (values []string) {
	for value := range strings.SplitSeq(a.text(name), ",") {
		value = strings.TrimSpace(value)
		if value != "" {
			values = append(values, value)
		}
	}
	return values
}

func parse(tool string, params []param, raw json.RawMessage) (arguments, error) {
	var given map[string]any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if len(raw) > 0 && decoder.Decode(&given) != nil {
		return nil, task.Invalid("the arguments of %s must be a JSON object", tool)
	}
	a := arguments{}
	return a, a.read(tool, "", params, given)
}

func (a arguments) read(owner, path string, params []param, given map[string]any) error {
	spelled := map[int]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		at := slices.IndexFunc(params, func(p param) bool { return task.Bare(p.name) == task.Bare(name) })
		if at < 0 {
			return unknown(owner, name, params)
		}
		if other := spelled[at]; other != "" {
			return task.Invalid("%q and %q are the same argument of %s; give one", other, name, owner)
		}
		spelled[at] = name
		if err := a.take(path+params[at].name, params[at], given[name]); err != nil {
			return err
		}
	}
	for _, p := range params {
		if p.required && strings.TrimSpace(a.text(path+p.name)) == "" {
			return task.Invalid("%s needs the argument `%s`", owner, p.name)
		}
	}
	return nil
}

// take reads null as not given, since some clients fill in every argument.
func (a arguments) take(name string, p param, value any) error {
	fields, isGroup := value.(map[string]any)
	switch {
	case value == nil:
		return nil
	case p.kind == group && (value == "" || isGroup && len(fields) == 0):
		a[name] = []string{""}
		return nil
	case p.kind == group && isGroup:
		return a.read("`"+name+"`", name+".", p.fields, fields)
	}
	items, isList := value.([]any)
	if !isList || p.kind != list {
		items = []any{value}
	}
	a[name] = []string{}
	for _, item := range items {
		typed, ok := p.kind.typed(item)
		if !ok {
			return wrongKind(name, p)
		}
		a[name] = append(a[name], typed)
	}
	return nil
}

// typed gives a single value as a person would type it, and whether it suits the kind.
func (k kind) typed(value any) (typed string, ok bool) {
	switch value := value.(type) {
	case []any, map[string]any, nil:
		return "", false
	case string:
		typed = value
	default:
		typed = encode(value)
	}
	switch k {
	case number:
		_, err := strconv.ParseUint(typed, 10, 31)
		return typed, err == nil
	case flag:
		return typed, typed == "true" || typed == "false"
	}
	return typed, k != group
}

func wrongKind(name string, p param) error {
	return task.Invalid("`%s` must be %s", name, map[kind]string{
		text: "a string", number: "a whole number, not negative", flag: "true or false", list: "a list of strings",
		group: "an object with " + names(p.fields),
	}[p.kind])
}

func names(params []param) string {
	all := make([]string, len(params))
	for i, p := range params {
		all[i] = p.name
	}
	return strings.Join(all, ", ")
}

func unknown(owner, name string, params []param) error {
	bare := func(name string) string { return strings.TrimSuffix(task.Bare(name), "s") }
	// What other boards call the same things.
	synonyms := map[string]string{
		"id": "taskid task", "title": "name subject", "body": "description detail content", "acceptance": "acceptancecriteria",
		"message": "text body comment result reason blockedreason note", "text": "query search", "labels": "tag",
		"blocked_by": "dependson dependencie blocker", "assignee": "owner agent", "status": "state",
		"when": "schedule at every cron tz due", "tz": "timezone zone",
	}
	guess := ""
	for _, p := range params {
		if bare(p.name) == bare(name) || slices.Contains(strings.Fields(synonyms[p.name]), bare(name)) {
			guess = " (did you mean `" + p.name + "`?)"
		}
	}
	return task.Invalid("%s has no argument %q%s; it takes %s", owner, task.OneLine(name, 40), guess, names(params))
}

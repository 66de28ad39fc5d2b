package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"taskboard/store/memo"
	"taskboard/store/task"
)

// LoadLocal reads the local settings at path. A missing file gives the zero
// Local. Faults in the file are task.ErrInvalid, and a newer format is ErrNewer.
func LoadLocal(path string) (Local, error) { return RecallLocal(path, new(memo.File[Local])) }

// RecallLocal is LoadLocal, except that it parses the file only if that has changed since parsed was last given.
// The secrets, which have files of their own, are read every time.
func RecallLocal(path string, parsed *memo.File[Local]) (Local, error) {
	local, err := parsed.Load(path, func() (Local, error) {
		local, _, err := loadLocal(path)
		return local, err
	})
	local.Agents, local.Tools, local.Triggers = maps.Clone(local.Agents), maps.Clone(local.Tools), maps.Clone(local.Triggers)
	local.loadSecrets()
	return local, err
}

func loadLocal(path string) (Local, *yaml.Node, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Local{}, nil, nil
	}
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, maxSize+1))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return Local{}, nil, fmt.Errorf("reading the local settings: %w", err)
	}
	return parseLocal(path, data)
}

// parseLocal never quotes a command, a variable or the arbiter in a problem:
// they hold secrets.
func parseLocal(path string, data []byte) (Local, *yaml.Node, error) {
	r := reader{path: path}
	doc := r.document(data)
	entries, format, err := r.settings(doc, newestFormat)
	if err != nil {
		return Local{}, nil, err
	}
	l := Local{Format: format}
	for _, e := range entries {
		switch e.normal {
		case "clone":
			l.Clone = r.text(e)
			if l.Clone != "" && !isName(l.Clone) {
				r.fault(e.line, nameRule, "the clone id %.80q is not valid", l.Clone)
			}
		case "agents":
			l.Agents = named(&r, e, r.agent)
			r.pools(e, l)
		case "tools":
			l.Tools = named(&r, e, r.tool)
		case "repos":
			l.Repos = named(&r, e, r.repo)
		case "triggers":
			l.Triggers = named(&r, e, r.trigger)
		case "notify":
			l.Notify = r.notifier(e)
		case "arbiter":
			l.Arbiter = r.text(e)
		default:
			r.unknown(e, "format", "clone", "agents", "tools", "repos", "triggers", "notify", "arbiter")
		}
	}
	if err := r.problems.Err(); err != nil {
		return Local{}, nil, err
	}
	if format < 2 {
		for name, a := range l.Agents {
			l.Agents[name] = a.upgraded()
		}
	}
	return l, doc, nil
}

func named[T any](r *reader, parent entry, read func(entry) T) map[string]T {
	entries := r.entries(parent, verbatim)
	if len(entries) == 0 {
		return nil
	}
	values := map[string]T{}
	for _, e := range entries {
		if cause, fix := nameFault(e.key); cause != "" {
			r.fault(e.line, fix, "the name %.80q %s", e.key, cause)
			continue
		}
		values[e.key] = read(e)
	}
	return values
}

func (r *reader) tool(parent entry) Tool {
	tool, others := r.toolKeys(parent)
	for _, e := range others {
		r.unknown(e, "command", "dir", "env", "private_env")
	}
	return tool
}

// toolKeys reads the keys that agents and tools share, and returns the others.
func (r *reader) toolKeys(parent entry) (t Tool, others []entry) {
	before := len(r.problems)
	for _, e := range r.entries(parent, task.Bare) {
		switch e.normal {
		case "command":
			t.Command = r.command(e)
		case "dir":
			t.Dir = r.text(e)
		case "env":
			t.Env = r.env(e)
		case "privateenv":
			t.Secrets.File = r.text(e)
		default:
			others = append(others, e)
		}
	}
	if t.Command == nil && len(r.problems) == before {
		r.fault(parent.line, "add command: [program, argument]", "%s has no command", parent.key)
	}
	return t, others
}

func (r *reader) env(e entry) []string {
	const fix = "write env: [KEY=VALUE]"
	if e.value.Kind == yaml.MappingNode {
		r.fault(e.line, fix, "env is not a list")
		return nil
	}
	var pairs []string
	for _, item := range r.items(e) {
		pair := item.value.Value
		if strings.Index(pair, "=") < 1 || strings.Contains(pair, "\x00") {
			r.fault(item.line, fix, "an item of env is not KEY=VALUE")
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

// command keeps every argument as typed, also "", null and ~.
func (r *reader) command(e entry) []string {
	if e.value.Kind == yaml.ScalarNode && !isEmpty(e.value) {
		r.fault(e.line, fmt.Sprintf(`write %s: [program, argument], or [sh, -c, "the line"] for a shell`, e.key),
			"%s is one string, but it runs without a shell and must be a list", e.key)
		return nil
	}
	var args []string
	for _, item := range r.items(e) {
		args = append(args, item.value.Value)
	}
	if len(args) > 0 && strings.TrimSpace(args[0]) == "" {
		r.fault(e.line, "put the program first in the list", "%s names no program", e.key)
	}
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		r.fault(e.line, "remove it", "%s holds a NUL character, which no program can be given", e.key)
	}
	return args
}

func (r *reader) notifier(e entry) Notifier {
	if e.value.Kind == yaml.MappingNode {
		return Notifier{r.tool(e)}
	}
	return Notifier{Tool{Command: r.command(e)}}
}

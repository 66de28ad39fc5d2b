package config

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/lockedfile"
	"go.yaml.in/yaml/v4"

	"taskboard/store/durable"
	"taskboard/store/task"
)

// UpdateLocal applies change to the local settings at path and returns what it
// stored. Updates from all processes take turns, and a reader sees the old file
// or the new one. change is given a Format, a Clone and maps that are not nil.
// If it fails, or leaves settings that LoadLocal would refuse, the file stays as it was.
func UpdateLocal(path string, change func(*Local) error) (Local, error) {
	if err := durable.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return Local{}, fmt.Errorf("saving the local settings: %w", err)
	}
	unlock, err := lockedfile.MutexAt(path + ".lock").Lock()
	if err != nil {
		return Local{}, fmt.Errorf("locking the local settings: %w", err)
	}
	defer unlock()

	local, old, err := loadLocal(path)
	if err != nil {
		return Local{}, err
	}
	local.fill()
	before := local.commands()
	if err := change(&local); err != nil {
		return Local{}, err
	}
	local.fill()
	data, err := encodeLocal(local, old)
	if err != nil {
		return Local{}, err
	}
	// With no path, the problems name no line of a file that was never written.
	local, _, err = parseLocal("", data)
	if err != nil {
		return Local{}, err
	}
	if err := durable.Replace(path, data); err != nil {
		return Local{}, fmt.Errorf("saving the local settings in %s: %w", path, err)
	}
	local.discardUnused(before)
	return local, nil
}

func (l *Local) fill() {
	l.Format = newestFormat
	if l.Clone == "" {
		var id [4]byte
		rand.Read(id[:])
		l.Clone = hex.EncodeToString(id[:])
	}
	if l.Agents == nil {
		l.Agents = map[string]Agent{}
	}
	if l.Tools == nil {
		l.Tools = map[string]Tool{}
	}
	if l.Triggers == nil {
		l.Triggers = map[string]Trigger{}
	}
	if l.Repos == nil {
		l.Repos = map[string]Repo{}
	}
}

func encodeLocal(local Local, old *yaml.Node) ([]byte, error) {
	local.Agents = maps.Clone(local.Agents)
	for name, a := range local.Agents {
		if a.Preset != "" {
			a.Output = ""
			local.Agents[name] = a
		}
	}
	var root yaml.Node
	if err := root.Encode(local); err != nil {
		return nil, fmt.Errorf("encoding the local settings: %w", err)
	}
	doc := &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{&root}}
	if !isText(doc) {
		return nil, task.Invalid("a command, folder or variable is not Unicode text; give it in UTF-8")
	}
	if old != nil {
		keepComments(old, doc)
	}
	return yaml.Dump(doc, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
}

// isText reports whether the reader gives back every value under n unchanged.
func isText(n *yaml.Node) bool {
	for _, child := range n.Content {
		if !isText(child) {
			return false
		}
	}
	return n.Tag != "!!binary" && !strings.ContainsAny(n.Value, standIns+string(utf8.RuneError))
}

// keepComments gives each part of fresh the comments that it had in old. Lists
// keep their layout, since a comment's place depends on it.
func keepComments(old, fresh *yaml.Node) {
	if old.Kind != fresh.Kind {
		return
	}
	fresh.HeadComment, fresh.LineComment, fresh.FootComment = old.HeadComment, old.LineComment, old.FootComment
	if old.Kind != yaml.MappingNode {
		if old.Kind == yaml.SequenceNode {
			fresh.Style = old.Style
		}
		for i := range min(len(old.Content), len(fresh.Content)) {
			keepComments(old.Content[i], fresh.Content[i])
		}
		return
	}
	for i := 0; i < len(fresh.Content); i += 2 {
		for j := 0; j < len(old.Content); j += 2 {
			if task.Bare(old.Content[j].Value) == task.Bare(fresh.Content[i].Value) {
				keepComments(old.Content[j], fresh.Content[i])
				keepComments(old.Content[j+1], fresh.Content[i+1])
			}
		}
	}
	// A mapping that was written in braces no longer has a line to end.
	if fresh.LineComment != "" && len(fresh.Content) > 0 {
		first := fresh.Content[0]
		first.HeadComment, fresh.LineComment = strings.TrimSpace(fresh.LineComment+"\n"+first.HeadComment), ""
	}
}

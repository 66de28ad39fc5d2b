package taskfile

import (
	"slices"
	"strings"

	"taskboard/store/task"
)

// A Use is something in a file that a program which knows only format 1 would refuse or misread.
type Use struct {
	// What names it in a message, as in "the key `x`".
	What string
	Line int
}

// Format2Uses lists them, keys aside. This is the one list: a write-back that
// leaves one raises the policy's format, and pre-commit and `check` refuse one
// that is typed under format 1.
func (f File) Format2Uses() []Use {
	uses := slices.Clone(f.words)
	if f.Paged {
		uses = append(uses, Use{"a reference to older comments", 1})
	}
	if f.Marks.Rewinds > 0 || f.Marks.FloorRewinds > 0 {
		uses = append(uses, Use{"a count of rewinds", f.Line(keyBoard)})
	}
	if f.Marks.Attempts > 0 || !f.Marks.NotBefore.IsZero() {
		uses = append(uses, Use{"a count of attempts", f.Line(keyBoard)})
	}
	if f.Marks.Poller != "" {
		uses = append(uses, Use{"the clone that polls it", f.Line(keyBoard)})
	}
	if f.Marks.HasWork() || f.Marks.Returns > 0 || f.Marks.KeptBy != "" || f.Marks.Landed != "" {
		uses = append(uses, Use{"work in a repository", f.Line(keyBoard)})
	}
	return uses
}

// NeedsFormat2 reports whether the patch sets a key that format 2 brought.
func (p Patch) NeedsFormat2() bool { return slices.ContainsFunc(p.Keys, isFormat2) }

func isFormat2(key task.Key) bool { return fieldOf(key).Format2 }

// isFormat2Word reports whether format 1 has no such word: a plan, or another tool's word for one of the board's.
func isFormat2Word(key task.Key, text string) bool {
	switch key {
	case keyStatus:
		return ordinaryStatus(text) != ""
	case keyPriority:
		return NamedPriority(text) != 0
	case keyType:
		return isWork(text) || task.Bare(text) == string(task.Plan)
	}
	return false
}

// format2Keys lists the keys that format 2 brought. Under format 1 it makes them unknown ones.
func (d *document) format2Keys(c Context) (uses []Use) {
	for i, e := range d.front.entries {
		if !isFormat2(e.key) {
			continue
		}
		uses = append(uses, Use{"the key `" + string(e.key) + "`", e.line})
		if c.Format1 {
			d.front.entries[i].key = ""
		}
	}
	return uses
}

// RenameOwnKeys readies a file of format 1 for format 2. A person's own key that
// would take effect there gets "own_" before its name; all else stays as it is.
// If keys are given, only those are renamed.
func RenameOwnKeys(data []byte, only ...task.Key) []byte {
	d, _ := split(data)
	if d == nil {
		return data
	}
	for i, e := range d.front.entries {
		if !isFormat2(e.key) || len(only) > 0 && !slices.Contains(only, e.key) {
			continue
		}
		name := "own_" + e.name
		for slices.ContainsFunc(d.front.entries, func(other entry) bool { return other.name == name }) {
			name = "own_" + name
		}
		d.front.entries[i].text = strings.Replace(e.text, e.name, name, 1)
		data = d.bytes()
	}
	return data
}

// UnrenamedKeys lists the own keys of a file of format 1 that a later version still has as they were, with no "own_" twin added.
func UnrenamedKeys(format1, later []byte) (keys []task.Key) {
	old, _ := split(format1)
	now, _ := split(later)
	if old == nil || now == nil {
		return nil
	}
	for _, e := range old.front.entries {
		same := func(other entry) bool { return other.key == e.key && other.joined() == e.joined() }
		twin := func(other entry) bool { return other.name == "own_"+e.name }
		renamed := slices.ContainsFunc(now.front.entries, twin) && !slices.ContainsFunc(old.front.entries, twin)
		if isFormat2(e.key) && !renamed && slices.ContainsFunc(now.front.entries, same) {
			keys = append(keys, e.key)
		}
	}
	return keys
}

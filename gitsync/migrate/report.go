package migrate

import (
	"fmt"
	"strings"
)

const (
	// maxAlike is how many findings of one kind get a line each.
	maxAlike = 20
	// maxNamed is how many more of them their summary names.
	maxNamed = 200
)

// report keeps a migration's notes short enough to be read.
type report struct {
	kinds    []string
	findings map[string][]finding
}

type finding struct {
	Note
	// name stands for the finding in a summary.
	name string
}

func (r *report) add(kind string, f finding) {
	if r.findings == nil {
		r.findings = map[string][]finding{}
	}
	if r.findings[kind] == nil {
		r.kinds = append(r.kinds, kind)
	}
	r.findings[kind] = append(r.findings[kind], f)
}

// about adds a finding that concerns one draft.
func (r *report) about(d Draft, kind, format string, args ...any) {
	r.add(kind, finding{Note{d.Source, string(d.ID) + ": " + fmt.Sprintf(format, args...)}, string(d.ID)})
}

// notes gives the first findings of each kind in full, and names the rest on one line.
func (r *report) notes(source string) []Note {
	var notes []Note
	for _, kind := range r.kinds {
		var names []string
		for i, f := range r.findings[kind] {
			if i < maxAlike {
				notes = append(notes, f.Note)
			} else {
				names = append(names, f.name)
			}
		}
		if names != nil {
			notes = append(notes, Note{source, fmt.Sprintf("%s, %d more: %s", kind, len(names), some(names, maxNamed))})
		}
	}
	return notes
}

// tallies gives one line per kind, counting how often each name came up.
func (r *report) tallies(source string) []Note {
	var notes []Note
	for _, kind := range r.kinds {
		var names []string
		counts := map[string]int{}
		for _, f := range r.findings[kind] {
			counts[f.name]++
			if counts[f.name] == 1 {
				names = append(names, f.name)
			}
		}
		for i, name := range names {
			names[i] = fmt.Sprintf("%s (%d)", name, counts[name])
		}
		notes = append(notes, Note{source, kind + ": " + some(names, maxNamed)})
	}
	return notes
}

func some(names []string, limit int) string {
	if len(names) > limit {
		return fmt.Sprintf("%s and %d others", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	return strings.Join(names, ", ")
}

package gitsync

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"taskboard/gitsync/git"
)

// An outcome is a merged file, with the versions that it came from.
type outcome struct {
	file
	from lineage
}

// beside reports whether one side already has both files where they are now.
func (o outcome) beside(other outcome) bool {
	return o.Path == o.from.ours.Path && other.Path == other.from.ours.Path ||
		o.Path == o.from.theirs.Path && other.Path == other.from.theirs.Path
}

// place gives each file a path of its own, also where case is ignored. Of two
// tasks that want the same, the one with the greater id gets a longer name.
func (m *treeMerge) place(files []outcome, base git.Hash, changed []lineage) error {
	vacated := map[string]bool{}
	for _, l := range changed {
		vacated[l.base.Path] = true
	}
	placed := map[string]outcome{}
	free := func(o outcome) (bool, error) {
		if other, taken := placed[strings.ToLower(o.Path)]; taken && !o.beside(other) {
			return false, nil
		}
		// Only a path that neither side chose can meet a file that neither side changed.
		if o.Path == o.from.ours.Path || o.Path == o.from.theirs.Path || vacated[o.Path] {
			return true, nil
		}
		blob, err := m.repo.File(base, o.Path)
		return blob.IsZero(), err
	}
	slices.SortFunc(files, func(a, b outcome) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.Path, b.Path)) })
	for i := range files {
		o := &files[i]
		wanted := o.Path
		for n := 0; ; n++ {
			if ok, err := free(*o); err != nil {
				return err
			} else if ok {
				break
			}
			if o.id == "" {
				m.conflictf(o.file, "each side has another file of this name; give yours a new one with `git mv`")
				break
			}
			o.Path = otherName(wanted, o.id, n)
		}
		placed[strings.ToLower(o.Path)] = *o
		if o.Path != wanted {
			m.notes = append(m.notes, fmt.Sprintf("two files were named %s, so %s is now in %s", wanted, o.id, o.Path))
		}
	}
	for _, o := range files {
		for dir := path.Dir(o.Path); dir != "."; dir = path.Dir(dir) {
			if other, taken := placed[strings.ToLower(dir)]; taken && !o.beside(other) {
				m.conflictf(other.file, "it is a file on one side and a folder on the other; give yours a new name with `git mv`")
				delete(placed, strings.ToLower(dir))
			}
		}
	}
	return nil
}

package gitsync

import (
	"fmt"
	"maps"
	"slices"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
)

// relate finds the faults that lie between files, duplicate ids and bad
// blockers, and quarantines or frees the tasks concerned. Any change can mend
// such a fault, so all that are known are checked again.
func (im *importer) relate() error {
	faulty, err := im.tx.Quarantined()
	if err != nil {
		return err
	}
	for _, f := range faulty {
		if f.Clash != nil {
			im.suspect(f.Task, true)
		}
	}
	graph, err := im.tx.CheckGraph(sorted(im.suspects))
	if err != nil {
		return err
	}
	for id := range graph {
		im.suspect(id, true)
	}
	maps.DeleteFunc(im.suspects, func(_ task.ID, faulty bool) bool { return !faulty })
	for _, id := range sorted(im.suspects) {
		if err := im.judge(id, graph[id]); err != nil {
			return err
		}
	}
	return nil
}

// judge stores a task's faults. blockers is what is wrong with its blockers, if anything.
func (im *importer) judge(id task.ID, blockers task.Problem) error {
	files, err := im.tx.FilesOf(id)
	if err != nil || len(files) == 0 {
		return err
	}
	var faults task.Problems
	changed := false
	for i, f := range files {
		var clash task.Problems
		if len(files) > 1 {
			other := files[(i+1)%len(files)].Path
			clash = im.locate(f, "id", task.Problem{
				Cause: fmt.Sprintf("duplicate id %s: %s has it too", id, other),
				Fix:   "remove the `id` and `board` lines of the copy, and it gets its own",
			})
		} else if blockers.Cause != "" {
			clash = im.locate(f, "blocked_by", blockers)
		}
		if !slices.Equal(clash, f.Clash) {
			f.Clash, changed = clash, true
			if err := im.tx.SaveFile(f); err != nil {
				return err
			}
		}
		faults = append(faults, f.Faults()...)
	}

	was, err := im.tx.Find(id)
	t := was
	t.Fault = ""
	if len(faults) > 0 {
		t.Fault = faults[0].String()
	}
	if err == nil && (changed || t.Fault != was.Fault) {
		_, err = im.save(was, store.RecordOf(&t))
	}
	return err
}

// locate places a problem on a key's line.
func (im *importer) locate(f store.File, key task.Key, p task.Problem) task.Problems {
	p.Path, p.Line = f.Path, im.parse(git.Change{Path: f.Path, New: f.Blob}).file.Line(key)
	return task.Problems{p}
}

package gitsync

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// importer takes one set of files into the database. It is also the one
// validator: pre-commit and `check` import too, and read what was quarantined.
type importer struct {
	ctx    context.Context
	clone  *Clone
	tx     *Tx
	source source
	// since is the commit against which a stale copy shows, and tip the one that is imported, if the source is one.
	since, tip git.Hash
	// rewound are the tasks whose revision went back by a reset, not by a stale copy.
	rewound map[task.ID]bool
	// written says that the tip is this clone's write-back, so no hand edit is new.
	written bool
	// reread parses the files that have not changed as well.
	reread bool
	// newPolicy says that the policy file has changed, and has been taken in.
	newPolicy bool
	// inspect, if set, is shown each valid file before its state is stored.
	inspect func(was task.Task, v version)
	// shown, if set, is told of the comments that are taken in.
	shown *shownResults
	// warnings are those of the files that were parsed.
	warnings task.Problems

	// last holds, as Old, the file that each changed task had at since.
	last map[task.ID]git.Change
	// unsettled are the ids whose set of files has changed.
	unsettled map[task.ID]bool
	// suspects are the ids whose blockers must be checked, true for those that have or had another fault.
	suspects map[task.ID]bool
	// added holds the ids so far if the database was empty, when no other needs looking up. Else it is nil.
	added map[task.ID]bool
	// wholesale says that the index is being built, which is one event and not one for each task.
	wholesale bool
	// edited are the ids whose files a commit has changed that is not this clone's write-back.
	edited map[task.ID]bool
	// retyped are the hand edits of a status that the branch has gained, and untyped those that it has lost.
	retyped, untyped retypings
	// format1 are the commits of format 1 that the tip has newly taken in. It is nil until they have been looked for.
	format1 []git.Hash
	// requests wait until every file is in, since they obey the final blockers.
	requests map[task.ID]version
	// approvals are those whose own file or whose follow-up's was read.
	approvals map[task.ID]bool
}

func newImporter(ctx context.Context, cl *Clone, tx *Tx, s source) *importer {
	return &importer{ctx: ctx, since: tx.Tip, clone: cl, tx: tx, source: s, unsettled: map[task.ID]bool{}, suspects: map[task.ID]bool{}, requests: map[task.ID]version{}, approvals: map[task.ID]bool{}}
}

// run imports the source. landed are the tasks whose entries have just left
// the outbox: their files are read again even if a later commit undid the change.
func (im *importer) run(landed []task.ID) error {
	quarantined, err := im.tx.Quarantined()
	if err != nil {
		return err
	}
	changes, err := im.changes()
	if err != nil {
		return err
	}
	for _, id := range landed {
		im.unsettled[id] = true
	}
	lastID, err := im.forgetPaths(changes)
	if err != nil {
		return err
	}
	im.planEvents(changes, landed)
	if err := im.pages(changes); err != nil {
		return err
	}
	if im.since.IsZero() && !im.tip.IsZero() {
		if err := im.recallLast(); err != nil {
			return err
		}
	}
	if err := cmp.Or(im.recallRetyped(), im.releaseMerged()); err != nil {
		return err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return c.New.IsZero() || !im.tx.Policy.IsTask(c.Path) })
	done := 0
	for p := range im.parseAll(changes) {
		if err := im.add(p, lastID[p.Path]); err != nil {
			return err
		}
		done++
		im.clone.report(Importing, done, len(changes))
	}
	if err := im.conclude(quarantined); err != nil {
		return err
	}
	return im.clone.followHistory(im.ctx, im.tx.Tx.Tx, im.tx.Tip, im.tip)
}

// forgetPaths gives the id that each changed path had. All old paths go first, so that a renamed file does not meet itself.
func (im *importer) forgetPaths(changes []git.Change) (lastID map[string]task.ID, err error) {
	empty, err := im.tx.Empty()
	if err != nil {
		return nil, err
	}
	if empty {
		im.added = map[task.ID]bool{}
	}
	lastID, im.last = map[string]task.ID{}, map[task.ID]git.Change{}
	for _, c := range changes {
		if empty && !isPolicy(c) {
			continue
		}
		id, err := im.tx.ForgetFile(c.Path)
		if err != nil {
			return nil, err
		}
		lastID[c.Path], im.unsettled[id], im.last[id] = id, true, c
	}
	return lastID, nil
}

// conclude does what has to wait until every file is in. quarantined are the files that were so before.
func (im *importer) conclude(quarantined []store.File) error {
	delete(im.unsettled, "")
	for _, id := range sorted(im.unsettled) {
		if err := im.settle(id, nil); err != nil {
			return err
		}
	}
	if err := im.relate(); err != nil {
		return err
	}
	if err := im.publishBoard(quarantined); err != nil {
		return err
	}
	for _, id := range sorted(im.requests) {
		if err := im.answer(id); err != nil {
			return err
		}
	}
	for _, id := range sorted(im.approvals) {
		if err := im.tx.Uphold(id); err != nil {
			return err
		}
	}
	return nil
}

func sorted[V any](m map[task.ID]V) []task.ID { return slices.Sorted(maps.Keys(m)) }

func (im *importer) warn(problems task.Problems) {
	for _, p := range problems {
		if p.Warning {
			im.warnings = append(im.warnings, p)
		}
	}
}

// add imports one path. lastID is the id that it had.
func (im *importer) add(p parsed, lastID task.ID) error {
	p = im.withoutOwnKeys(p, lastID)
	if p.err != nil {
		return p.err
	}
	im.warn(p.problems)
	row := store.File{Path: p.Path, Blob: p.New, Task: cmp.Or(p.file.ID, lastID), Broken: p.problems.Faults()}
	if row.Task == "" && row.Broken == nil {
		row.Task = derivedID(p.Path, p.New)
	}
	if err := im.tx.SaveFile(row); err != nil || row.Task == "" {
		return err
	}
	delete(im.unsettled, row.Task)
	if row.Broken == nil {
		if err := im.restoreStale(row.Task, im.last[row.Task], p); err != nil {
			return err
		}
	}
	if im.added != nil && !im.added[row.Task] {
		im.added[row.Task] = true
		_, known := im.last[row.Task]
		if p.first != nil && !known && im.retyped[row.Task] == nil {
			return im.keep(task.Task{}, *p.first, nil)
		}
		if row.Broken == nil {
			return im.adopt(row.Task, row.Path, task.Task{}, p.file)
		}
	}
	return im.settle(row.Task, &p.file)
}

// derivedID is the id of a new file that has none. It is the same in every clone.
func derivedID(path string, blob git.Hash) task.ID {
	return task.ID("t-" + task.Digest(path, blob.String())[:8])
}

// settle makes a task follow from the files that now carry its id. file is
// one of them, if it is at hand.
func (im *importer) settle(id task.ID, file *taskfile.File) error {
	files, err := im.tx.FilesOf(id)
	if err != nil {
		return err
	}
	was, err := im.tx.Find(id)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return im.archive(was)
	}
	if len(files) > 1 || files[0].Broken != nil {
		// The last good definition stays, so that the task is not taken for deleted.
		t := was
		if t.ID == "" {
			t = task.Task{ID: id, Spec: task.Defaults(), Marks: task.Marks{Status: task.Backlog}}
			t.Title = files[0].Path
		}
		t.Path, t.Archived = files[0].Path, false
		im.suspect(id, true)
		_, err := im.save(was, store.RecordOf(&t))
		return err
	}
	if file == nil {
		p := im.withoutOwnKeys(im.parse(git.Change{Path: files[0].Path, New: files[0].Blob}), id)
		if p.err != nil {
			return p.err
		}
		file = &p.file
	}
	return im.adopt(id, files[0].Path, was, *file)
}

// archive hides a task that has no file, unless its file is still to be written.
func (im *importer) archive(was task.Task) error {
	pending, err := im.tx.Pending(was.ID)
	if err != nil || was.ID == "" || slices.ContainsFunc(pending, func(e store.Entry) bool { return e.Create != nil }) {
		return err
	}
	t := was
	t.Archived, t.Fault = true, ""
	if _, err := im.save(was, store.RecordOf(&t)); err != nil {
		return err
	}
	return im.suspectDependants(t.ID)
}

func (im *importer) suspectDependants(id task.ID) error {
	dependants, err := im.tx.Dependants(id)
	for _, dependant := range dependants {
		im.suspect(dependant, false)
	}
	return err
}

func (im *importer) suspect(id task.ID, faulty bool) { im.suspects[id] = im.suspects[id] || faulty }

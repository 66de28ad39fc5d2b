package gitsync

import (
	"fmt"
	"slices"

	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// version is a valid file, merged into its task.
type version struct {
	task   task.Task
	record store.Record
	file   taskfile.File
	// request is the status that a person set by hand, if any.
	request task.Marks
	// lacking are the task's comments that the file does not have.
	lacking []task.Comment
}

// adopt takes the definition from the file, and the later state of file and database.
func (im *importer) adopt(id task.ID, path string, was task.Task, file taskfile.File) error {
	tx := im.tx
	t, spec := was, file.Spec
	var displaced []task.Comment
	var err error
	if _, known := im.last[id]; known || was.ID != "" {
		spec, displaced, err = im.overlay(id, spec)
		if err != nil {
			return err
		}
	}
	t.ID, t.Path, t.Archived, t.Foreign = id, path, false, file.Foreign
	if t.Seen.Status == "" {
		t.Marks = file.Marks
	}
	v := version{file: file}
	v.task, v.request = im.readState(t.Redefine(spec, tx.Facts.Now), filed(file))
	if was.Seen.Status != "" && was.Seen.Marks == file.Marks {
		v.task = v.task.Rescheduled(was.When, tx.Facts.Now)
	}
	v.record = store.RecordOf(&v.task)
	return im.keep(was, v, displaced)
}

// firstVersion is what adopt makes of a file whose task has no past, in the database or in git. It is nil
// for a file that needs more than reading. It uses no transaction, so the second core can do it.
func firstVersion(p parsed, facts task.Facts) *version {
	if p.err != nil || p.file.ID == "" || p.file.Format2Keys != nil || p.problems.Faults() != nil {
		return nil
	}
	v := &version{file: p.file}
	t := task.Task{ID: p.file.ID, Path: p.Path, Foreign: p.file.Foreign, Marks: p.file.Marks}
	v.task, v.request = task.ReadAll(t.Redefine(p.file.Spec, facts.Now), []task.Filed{filed(p.file)}, facts)
	v.record = store.RecordOf(&v.task)
	return v
}

// keep stores a version, and notes what follows from it. displaced are comments to add.
func (im *importer) keep(was task.Task, v version, displaced []task.Comment) error {
	tx, id, file := im.tx, v.task.ID, v.file
	if im.inspect != nil {
		im.inspect(was, v)
	}
	t, err := im.save(was, v.record)
	if err != nil {
		return err
	}

	im.noteApprovals(t)
	reopened := was.Seen.Status.Closed() != file.Status.Closed()
	if was.Fault != "" || len(t.BlockedBy) > 0 && (was.Archived || reopened || !slices.Equal(was.BlockedBy, t.BlockedBy)) {
		im.suspect(id, was.Fault != "")
	}
	if t.When.Recurring() && (!was.When.Recurring() || reopened) {
		if err := im.suspectDependants(id); err != nil {
			return err
		}
	}
	if was.ID != "" || len(file.Comments) > 0 {
		v.lacking, err = im.uniteComments(t, file.Comments)
		if err != nil {
			return err
		}
	}
	if displaced != nil {
		if _, err := tx.Apply(t, task.Event{Action: task.ActionRemark, Actor: task.System(), Comments: displaced}); err != nil {
			return err
		}
	}
	if v.request != (task.Marks{}) {
		im.requests[id] = v
		return nil
	}
	return im.bringInLine(was, t, v)
}

// noteApprovals remembers the approvals that t is, follows from, or has got past.
func (im *importer) noteApprovals(t task.Task) {
	switch {
	case t.Type == task.Approval:
		im.approvals[t.ID] = true
	case t.Parent != "" && t.IsFollowUp():
		im.approvals[t.Parent] = true
	case t.OpenBlockers > 0 && t.Marks.Begun():
		for _, blocker := range t.BlockedBy {
			im.approvals[blocker] = true
		}
	}
}

// overlay puts the task's pending updates on top of a committed definition.
// Where the commit changed the same value or line, or does not fit the update, the
// commit wins, and the value that it displaces is returned as a comment.
func (im *importer) overlay(id task.ID, spec task.Spec) (_ task.Spec, displaced []task.Comment, err error) {
	pending, err := im.tx.Pending(id)
	for _, e := range pending {
		if e.Create == nil && e.Patch.Keys == nil {
			continue
		}
		if e.Create != nil {
			e.Create, e.Path = nil, ""
		}
		for _, k := range e.Patch.Keys {
			if carried, fits := taskfile.Carry(k, e.Before, e.Patch.Spec, spec, im.tx.Context(), textMerge(im.ctx, im.clone.repo)); fits {
				e.Before, e.Patch.Spec = e.Before.With(spec, k), e.Patch.Spec.With(carried, k)
			}
		}
		_, unfit := taskfile.Normalize(spec.With(e.Patch.Spec, e.Patch.Keys...), im.tx.Context())
		changed, differs := spec.Diff(e.Before), spec.Diff(e.Patch.Spec)
		e.Patch.Keys = slices.DeleteFunc(e.Patch.Keys, func(k task.Key) bool {
			lost := slices.Contains(differs, k) && (slices.Contains(changed, k) || unfit.Err() != nil)
			if lost {
				cause := fmt.Sprintf("A commit came before %s's change of `%s`, and stands.", e.Actor.Name, k)
				if e.Revision != 0 {
					cause = fmt.Sprintf("A commit made from an older copy also changed `%s`, and stands.", k)
				}
				displaced = append(displaced, task.Comment{
					Author: task.System().Name, At: im.tx.Facts.Now, Kind: task.KindBoard,
					Text: cause + " The displaced value was:\n\n" + taskfile.Show(e.Patch.Spec, k),
				})
			}
			return lost
		})
		spec = spec.With(e.Patch.Spec, e.Patch.Keys...)
		if err := im.tx.Amend(e); err != nil {
			return spec, nil, err
		}
	}
	return spec, displaced, err
}

// answer applies a task's request, after those of its blockers.
func (im *importer) answer(id task.ID) error {
	v, waiting := im.requests[id]
	if !waiting {
		return nil
	}
	delete(im.requests, id)
	for _, blocker := range v.task.BlockedBy {
		if err := im.answer(blocker); err != nil {
			return err
		}
	}
	was, err := im.tx.Find(id)
	if err != nil {
		return err
	}
	was.Seen.Reason = v.file.Reason
	change, err := im.tx.Apply(was, task.Event{Action: task.ActionReconcile, Actor: task.System(), Request: v.request})
	if err != nil {
		return err
	}
	if err := im.reportAgentless(change.Task); err != nil {
		return err
	}
	return im.bringInLine(was, change.Task, v)
}

// bringInLine makes sure that the outbox will give the file what it lacks,
// and nothing that the file has overtaken.
func (im *importer) bringInLine(was, t task.Task, v version) error {
	patch := taskfile.Patch{Comments: v.lacking}
	if t.Lags() {
		patch.Marks, patch.Reason = t.Marks, t.Reason
	}
	// Any write makes room in a file that a merge has filled. An older board keeps its format until someone writes.
	if v.file.ID == "" || v.file.Overfull && im.tx.Policy.Format == config.BoardFormat {
		patch.ID = t.ID
	}
	if was.ID != "" {
		pending, err := im.tx.Pending(t.ID)
		if err != nil {
			return err
		}
		for _, e := range pending {
			if e.Patch.Marks == t.Marks {
				patch.Marks, patch.Reason = task.Marks{}, ""
			} else if t.Marks != was.Marks && e.Patch.Marks != (task.Marks{}) {
				e.Patch.Marks = task.Marks{}
				if err := im.tx.Amend(e); err != nil {
					return err
				}
			}
			if e.Page == nil && e.OwnKeys == nil {
				patch.ID = "" // every write-back brings the id
			}
			patch.Comments = slices.DeleteFunc(patch.Comments, func(c task.Comment) bool {
				return slices.ContainsFunc(e.Patch.Comments, func(other task.Comment) bool { return other.ID == c.ID })
			})
		}
	}
	if patch.ID == "" && patch.Marks == (task.Marks{}) && len(patch.Comments) == 0 {
		return nil
	}
	return im.tx.Enqueue(store.Entry{Task: t.ID, Actor: task.System(), Action: task.ActionReconcile, Title: t.Title, Patch: patch})
}

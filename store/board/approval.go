package board

import (
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// followUp creates the one task that an approval stands for. All of it comes
// from the approval, so clones that both create it create the same file.
func (tx *Tx) followUp(approval task.Task, actor task.Actor) error {
	id := task.FollowUp(approval.ID)
	if existing, err := tx.Find(id); err != nil || existing.ID != "" {
		return err
	}
	spec := task.Defaults().With(approval.Spec, "title", "body", "acceptance", "priority", "labels", "expires", "timeout", "verify", "created")
	spec = spec.With(approval.Spec, "onlyWhenMarketOpen", "market")
	spec.Assignee, spec.Parent, spec.BlockedBy = approval.Then, approval.ID, []task.ID{approval.ID}
	_, err := tx.Create(taskfile.File{ID: id, Spec: spec, Status: task.Todo}, "create", actor)
	return err
}

// tell leaves an approval's verdict on the task that asked for it, and on those that wait for it.
func (tx *Tx) tell(approval task.Task, verdict string, actor task.Actor) error {
	askers, err := tx.Askers(approval)
	for _, asker := range askers {
		c := task.Comment{ID: "c-" + task.Digest(string(approval.ID), approval.Marks.String()), Author: actor.Name, At: tx.Facts.Now, Kind: task.KindBoard, Text: verdict}
		if _, err := tx.Record(asker, task.Change{Task: asker, Action: task.ActionComment, Comments: []task.Comment{c}}, actor); err != nil {
			return err
		}
	}
	return err
}

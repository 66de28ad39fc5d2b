package board

import (
	"path"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// followUp makes the act that an approval has allowed, and gives it the results that the approval showed.
// That of a plan's step goes into the plan's folder.
func (tx *Tx) followUp(approval task.Task, act task.CreateTask, actor task.Actor) error {
	comments, err := tx.Comments(approval.ID)
	if err != nil {
		return err
	}
	file := taskfile.File{ID: act.ID, Spec: act.Spec, Status: task.Todo}
	if shown := task.GroundsOf(comments, nil).Shown; shown.ID != "" {
		file.Comments = []task.Comment{shown}
	}
	existing, err := tx.Find(act.ID)
	if err != nil {
		return err
	}
	if existing.ID != "" {
		return tx.reissue(existing, file, actor)
	}
	plan, err := tx.planOf(approval)
	if err != nil {
		return err
	}
	folder := ""
	if plan.ID != "" {
		folder = path.Dir(approval.Path)
	}
	_, err = tx.createIn(folder, file, "create", actor)
	return err
}

// Uphold makes what waited for an approval fit one that no longer stands: a refusal
// cancels its follow-up and, if an act has begun, the inbox says so. That follows from
// the tasks' marks alone, so it happens in every clone that they reach.
func (tx *Tx) Uphold(id task.ID) error {
	approval, err := tx.Find(id)
	if err != nil || approval.Type != task.Approval || approval.Archived {
		return err
	}
	status := approval.Marks.Status
	if status == task.Done {
		return tx.withdrawIfEdited(approval)
	}
	if status != task.Canceled && status != task.InReview {
		return nil
	}
	waiting, err := tx.Dependants(id)
	if err != nil {
		return err
	}
	var begun task.ID
	for _, other := range append(waiting, task.FollowUp(id)) {
		act, err := tx.Find(other)
		if err != nil {
			return err
		}
		// Any other task may have run before it came to wait.
		followUp := act.ID == task.FollowUp(id)
		if act.Marks.Begun() && (followUp || act.Marks.Status == task.Done || act.Marks.Status == task.InReview) {
			begun = act.ID
		}
		if followUp && status == task.Canceled && !act.Archived && !act.Marks.Status.Closed() {
			if _, err := tx.Apply(act, task.Event{Action: task.ActionRevoke, Actor: task.System()}); err != nil {
				return err
			}
		}
	}
	if begun != "" && approval.Late != approval.Marks.Round {
		_, err = tx.Apply(approval, task.Event{Action: task.ActionLate, Actor: task.System(), Text: string(begun)})
	}
	return err
}

// withdrawIfEdited asks a request anew if its follow-up is still to come, and would not get the results as they were approved.
func (tx *Tx) withdrawIfEdited(approval task.Task) error {
	act, err := tx.followUpOf(approval)
	if err != nil || act.ID == "" || act.Archived || act.Fault != "" || approval.Fault != "" || act.Marks.Begun() || act.Marks.Status.Closed() {
		return err
	}
	grounds, err := tx.groundsOf(approval)
	if err != nil {
		return err
	}
	comments, err := tx.Comments(act.ID)
	if err != nil {
		return err
	}
	given := task.GroundsOf(comments, nil).Shown
	if given.Text == grounds.Shown.Text && given.Intact() {
		return nil
	}
	_, err = tx.Apply(approval, task.Event{Action: task.ActionWithdraw, Actor: task.System(), Grounds: grounds})
	return err
}

// reissue gives a follow-up that has not begun the text which has now been approved.
func (tx *Tx) reissue(act task.Task, approved taskfile.File, actor task.Actor) error {
	if act.Archived || act.Marks.Begun() {
		return nil
	}
	act, err := tx.Update(act, act.With(approved.Spec, act.Rewording(approved.Spec)...), actor)
	if err != nil {
		return err
	}
	e := task.Event{Action: task.ActionRemark, Actor: actor, Comments: approved.Comments}
	if act.Marks.Status == task.Canceled {
		e.Action = task.ActionReissue
	}
	_, err = tx.Apply(act, e)
	return err
}

// followUpOf reads the act that t has allowed. If there is none, the result's ID is empty.
func (tx *Tx) followUpOf(t task.Task) (task.Task, error) {
	if t.Then == "" {
		return task.Task{}, nil
	}
	return tx.Find(task.FollowUp(t.ID))
}

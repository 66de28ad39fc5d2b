package board

import (
	"fmt"
	"slices"

	"taskboard/store/task"
)

// carryOut makes one effect of a change to t happen, in the actor's name.
func (tx *Tx) carryOut(effect task.Effect, t task.Task, actor task.Actor) error {
	switch effect := effect.(type) {
	case task.CreateTask:
		return tx.followUp(t, effect, actor)
	case task.CreateSteps:
		return tx.createSteps(t, effect.Again)
	case task.CreateCopy:
		return tx.createCopy(t, effect)
	case task.RedoSteps:
		return tx.redo(t, effect.Why, actor)
	case task.Revoke:
		return tx.Uphold(t.ID)
	case task.TellAskers:
		return tx.tellAskers(t, effect.Text, actor)
	case task.ClearRestarts:
		return tx.clearRestarts(t.ID)
	}
	return fmt.Errorf("unknown effect %T", effect)
}

// tellAskers passes over the approval's own follow-up. The comment's id is the same in every clone.
func (tx *Tx) tellAskers(approval task.Task, text string, actor task.Actor) error {
	askers, err := tx.Dependants(approval.ID)
	if err != nil {
		return err
	}
	askers = append(askers, approval.Parent)
	slices.Sort(askers)
	c := task.Comment{ID: "c-" + task.Digest(string(approval.ID), approval.Marks.String()), Author: actor.Name, At: tx.Facts.Now, Kind: task.KindBoard, Text: text}
	for _, id := range slices.Compact(askers) {
		asker, err := tx.Find(id)
		if err != nil {
			return err
		}
		if asker.ID == "" || asker.Archived || id == task.FollowUp(approval.ID) {
			continue
		}
		if _, err := tx.Apply(asker, task.Event{Action: task.ActionRemark, Actor: actor, Comments: []task.Comment{c}}); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) clearRestarts(decided task.ID) error {
	waiting, err := tx.WaitingFor(decided)
	for _, was := range waiting {
		t := was
		t.Restarts = 0
		if _, err := tx.Save(was, t); err != nil {
			return err
		}
	}
	return err
}

package gitsync

import (
	"fmt"
	"slices"

	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/task"
)

// Equipment says what this clone has to start tasks with, and whether it is the only one. In doubt it is not.
func (v View) Equipment() board.Equipment {
	e := v.clone.equipment()
	k, unknown := v.clone.known()
	ran, unread := v.RunClones()
	othersRan := slices.ContainsFunc(ran, func(id string) bool { return id != v.Facts.Clone && !slices.Contains(k.Forgotten, id) })
	e.Shared = unknown != nil || unread != nil || !k.alone() || othersRan || v.Policy.Arbiter != ""
	return e
}

// equipment is the part of that which the settings give.
func (cl *Clone) equipment() board.Equipment {
	local, err := cl.Local()
	if err != nil {
		return board.Equipment{}
	}
	return board.Equipment{Local: &local}
}

// agentless is the alert about a follow-up that nothing here would start. For any other task it has no message.
func (cl *Clone) agentless(id task.ID, r store.Reader, people []string) (store.Alert, error) {
	alert := store.AlertOf(task.NeedsAgent, string(id), id, nil)
	t, err := r.Find(id)
	if err != nil || t.Archived || t.Marks.Status != task.Todo || t.Marks.Begun() {
		return alert, err
	}
	why := cl.equipment().LacksAgent(t.Assignee, people)
	if why != "" {
		alert.Message = fmt.Sprintf("%s was approved, but %s, so its follow-up, %s, does not start here; add that agent, give the follow-up another assignee, or leave it to a puller or another clone", t.Parent, why, id)
	}
	return alert, nil
}

// ReportAgentless puts it in the inbox if nothing here would start the follow-up of a
// request that was approved here, and returns the entry's message. Look takes the entry out again.
func (cl *Clone) ReportAgentless(v View, approval task.ID) (string, error) {
	alert, err := cl.agentless(task.FollowUp(approval), v.Reader, v.Facts.People)
	if err != nil || alert.Message == "" {
		return "", err
	}
	return alert.Message, cl.setAlert(alert)
}

// reportAgentless does the same for a request whose status was typed into its file. A check has no inbox.
func (im *importer) reportAgentless(t task.Task) error {
	if im.tip.IsZero() || t.Then == "" || t.Marks.Status != task.Done {
		return nil
	}
	alert, err := im.clone.agentless(task.FollowUp(t.ID), im.tx.Reader, im.tx.Facts.People)
	if err == nil {
		_, err = im.tx.SetAlert(alert)
	}
	return err
}

package gitsync

import (
	"fmt"

	"taskboard/store"
	"taskboard/store/task"
)

// LacksAgent says why nothing in this clone would take up work for an assignee. It is ""
// if an agent, a pool or a person would, and if the settings cannot be read.
func (cl *Clone) LacksAgent(to task.Assignee, people []string) string {
	if to == "" || (task.Spec{Assignee: to}).ForPerson(people) {
		return ""
	}
	local, err := cl.Local()
	_, known := local.Agents[to.Name()]
	switch {
	case err != nil, known, to == task.AnyFresh && len(local.Agents) == 1:
		return ""
	case to == task.AnyFresh:
		return fmt.Sprintf("bare @new needs exactly one agent, and this clone has %d", len(local.Agents))
	case len(local.Members(to.Name())) > 0:
		return ""
	}
	return "this clone has no agent " + to.Name()
}

// agentless is the alert about a follow-up that nothing here would start. For any other task it has no message.
func (cl *Clone) agentless(id task.ID, r store.Reader, people []string) (store.Alert, error) {
	alert := store.AlertOf(task.NeedsAgent, string(id), id, nil)
	t, err := r.Find(id)
	if err != nil || t.Archived || t.Marks.Status != task.Todo || t.Marks.Begun() {
		return alert, err
	}
	why := cl.LacksAgent(t.Assignee, people)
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
	return alert.Message, cl.Note(func(tx *store.Tx) error {
		_, err := tx.SetAlert(alert)
		return err
	})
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

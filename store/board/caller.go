package board

import (
	"taskboard/store"
	"taskboard/store/task"
)

// Caller is what a front end knows of whoever asks. The zero value is git's user.
type Caller struct {
	Name string
	// Agent says that the caller is an agent, whatever its name.
	Agent bool
	// Trigger says that it is a trigger, which has a limit of its own on new tasks.
	Trigger bool
	// Run, Task and Token are those of the dispatched run that the caller is part of.
	Run   task.RunID
	Task  task.ID
	Token string
}

// Mine narrows a filter to the tasks that are assigned to the actor or its pool, or held by it.
func Mine(f store.Filter, a task.Actor) store.Filter {
	f.Assignees = append(f.Assignees, task.Assignee("@"+a.Name), task.Assignee("@new:"+a.Name))
	if a.Pool != "" {
		f.Assignees = append(f.Assignees, task.Assignee("@"+a.Pool), task.Assignee("@new:"+a.Pool))
	}
	f.Holder = a.Name
	if a.Person {
		f.Assignees = append(f.Assignees, task.Human)
	}
	return f
}

// Claimable narrows a filter to the tasks that the actor would take unasked: its own, and nobody's.
func Claimable(f store.Filter, a task.Actor) store.Filter {
	f = Mine(f, a)
	f.Assignees = append(f.Assignees, "")
	if !a.Person && f.Types == nil {
		f.Types = []task.Type{task.Work}
	}
	return f
}

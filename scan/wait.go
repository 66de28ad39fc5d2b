package scan

import (
	"taskboard/scan/advice"
	"taskboard/store/task"
)

// Reasons, beyond task.Ready's, why a ready task is not started here.
const (
	codeUnassigned = "unassigned"
	codePerson     = "person"
	codeAgent      = "unknown_agent"
	codeTool       = "unknown_tool"
	codeBudget     = "budget"
	codeArbiter    = "arbiter"
	codeBusy       = "agent_busy"
	codeRepo       = "unknown_repo"
	codeStopped    = "repo_stopped"
	codeBehind     = "target_behind"
	codePolicy     = "policy"
)

// codeReady is the code of a task, and the state of an agent, that nothing holds back.
const codeReady = "ready"

// inTask reports whether a wait lies in one task, and says nothing of its assignee's others.
func inTask(code string) bool {
	return code == codeTool || code == codeRepo || code == codeStopped || code == codeBehind || code == task.CodeKept
}

// worded gives a wait, which may be nil, with its remedy in the words of a shell.
func worded(wait *task.Wait) *task.Wait {
	if wait == nil {
		return nil
	}
	return new(advice.Wait(*wait))
}

// waitFor is a wait that a remedy ends.
func waitFor(code, why string, remedy task.Remedy) *task.Wait {
	return worded(&task.Wait{Code: code, Why: why, Remedy: remedy})
}

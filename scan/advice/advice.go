// Package advice words remedies for someone at a shell: the user of a command,
// and the reader of the scanner's log and notifications. It knows no board.
package advice

import (
	"fmt"
	"strings"

	"taskboard/gitsync/proc"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Shell is the task.Wording of the command line.
func Shell(r task.Remedy) string { return shell(r, "") }

// As is Shell for a caller who gave a name. Without it, the command would count as git's user's.
func As(name string) task.Wording {
	return func(r task.Remedy) string { return shell(r, name) }
}

// AsFlag is what a command line needs at its end to act under a name, if there is one.
func AsFlag(name string) string {
	if name == "" {
		return ""
	}
	return " --as " + proc.Word(name)
}

func shell(r task.Remedy, actor string) string {
	on := func(verb string) string { return fmt.Sprintf("`taskboard %s %s%s`", verb, r.Task, AsFlag(actor)) }
	switch r.Means {
	case task.ByAskingWhy:
		return fmt.Sprintf("`taskboard why %s`", r.Task)
	case task.ByListing:
		return "`taskboard list`"
	case task.ByListingAll:
		return "`taskboard list --all`"
	case task.ByInbox:
		return "see `taskboard inbox`"
	case task.ByDiff:
		return fmt.Sprintf("`taskboard diff %s`", r.Task)
	case task.ByClaiming:
		return on("claim")
	case task.ByRunning:
		return on("run")
	case task.ByReopening:
		return on("reopen")
	case task.ByRestarting:
		return on("reopen") + " or " + on("run")
	case task.ByDeciding:
		return on("approve") + " or " + on("reject")
	case task.ByFinishing:
		return on("done")
	case task.ByOverriding:
		return on("done --force")
	case task.BySyncing:
		return "`taskboard sync`"
	case task.ByUnblocking:
		return fmt.Sprintf("reopen that, or let this go on with `taskboard update %s --remove-blocked-by %s`", r.Task, r.Value)
	case task.ByResuming:
		return "`" + strings.TrimSpace("taskboard resume "+r.Value) + "`"
	case task.ByAddingAgent:
		return "allow that with `taskboard agent add`"
	case task.ByMakingBoard:
		return "`taskboard init " + proc.Word(r.Value) + "`"
	case task.ByAssigning:
		return fmt.Sprintf("`taskboard update %s --assignee @NAME`", r.Task)
	case task.ByAnswering:
		return fmt.Sprintf("`taskboard done %s -m ANSWER`", r.Task)
	case task.ByAnyone:
		return "anyone may " + on("claim")
	case task.ByRegistering:
		return fmt.Sprintf("add it with `taskboard agent add %s -- COMMAND`, name a person under `people` in %s, or leave the task to a puller or another clone", r.Value, config.PolicyFile)
	case task.ByAddingTool:
		return "add it with `taskboard tool add " + proc.Word(r.Value) + " -- COMMAND`"
	case task.ByAddingRepo:
		return "add it with `taskboard repo add " + proc.Word(r.Value) + " PATH -- TEST COMMAND`"
	case task.ByInstalling:
		return "install its program and run `taskboard resume " + r.Value + "`, or give it another with `taskboard agent add`"
	case task.ByMoreRuns:
		return "`taskboard agent add " + r.Value + " --daily-runs N`"
	case task.ByMoreDollars:
		return "`taskboard agent add " + r.Value + " --daily-usd DOLLARS`"
	case task.ByMoreTokens:
		return "`taskboard agent add " + r.Value + " --daily-tokens N`"
	case task.ByDroppingBlocker:
		return fmt.Sprintf("go on without it, with `taskboard update %s --remove-blocked-by ID`", r.Task)
	case task.WithForce:
		return "--force overrides that, on record"
	case task.WithMessage:
		return "give it with -m"
	case task.WithLaterExpiry:
		return "give it a later --expires first"
	case task.WithApproval:
		return "set --require-approval, then finish it"
	case task.WithSchedule:
		return "add --at, --every or --cron"
	case task.WithZone:
		return "add --tz " + r.Value
	case task.WithBoard:
		return "`taskboard init` makes one, and -C DIR or TASKBOARD_DIR names one"
	}
	return ""
}

// Error gives an error with its remedy, if it has one.
func Error(err error) string { return task.Wording(Shell).Advise(err.Error(), task.RemedyOf(err)) }

// Wait returns the wait with its remedy worded as its fix. It keeps the remedy, for a front end that has other words.
func Wait(w task.Wait) task.Wait {
	worded := w.Worded(Shell)
	worded.Remedy = w.Remedy
	return worded
}

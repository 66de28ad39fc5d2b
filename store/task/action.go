package task

// Action is a kind of event. It is also the first word of a commit, and names an entry of the feed.
type Action string

// The events that people and agents cause.
const (
	ActionClaim   Action = "claim"
	ActionRenew   Action = "renew"
	ActionRelease Action = "release"
	ActionDone    Action = "done"
	ActionReopen  Action = "reopen"
	ActionApprove Action = "approve"
	ActionReject  Action = "reject"
	ActionCancel  Action = "cancel"
	ActionBlock   Action = "block"
	ActionShelve  Action = "shelve"
	ActionComment Action = "comment"
	// ActionStop ends the run under way, and ActionInterrupt has another take over with a comment.
	ActionStop      Action = "stop"
	ActionInterrupt Action = "redirect"
	// ActionTouch only renews the lease of a holder who edits the task.
	ActionTouch Action = "touch"
	// ActionBrake only counts an edit by which an agent has restarted the task.
	ActionBrake Action = "brake"
)

// The events that the scanner, import, the clock and other events cause.
const (
	// ActionStart is a claim for a run of an agent.
	ActionStart Action = "start"
	// ActionFinish is the end of that run.
	ActionFinish Action = "finish"
	// ActionAbandon frees a task whose marks name a run that is not working on it.
	ActionAbandon Action = "abandon"
	// ActionPoll spends a tool job's occurrence before its tool runs.
	ActionPoll Action = "poll"
	// ActionPolled is what that tool found.
	ActionPolled Action = "polled"
	// ActionSkip puts on record the occurrences that will not run.
	ActionSkip Action = "pass"
	// ActionTick lets time act: leases and tasks expire, and approvals are asked for.
	ActionTick Action = "tick"
	// ActionReconcile answers a status that was typed into the file.
	ActionReconcile Action = "reconcile"
	// ActionRevoke cancels the follow-up of an approval that was refused, and ActionReissue undoes that.
	ActionRevoke  Action = "revoke"
	ActionReissue Action = "reissue"
	// ActionWithdraw puts a request back in review, since the results that were approved have been edited.
	ActionWithdraw Action = "withdraw"
	// ActionLate notes that an approval fell after its follow-up had begun.
	ActionLate Action = "late"
	// ActionRemark leaves comments that the board has written.
	ActionRemark Action = "remark"
	// ActionSelfSchedule notes that an agent at work has given the task its recurring schedule.
	ActionSelfSchedule Action = "self-schedule"
	// ActionLand, ActionLandWait, ActionLanded and ActionReturn happen to work that waits to land; see work.go.
	ActionLand     Action = "landing"
	ActionLandWait Action = "land-wait"
	ActionLanded   Action = "land"
	ActionReturn   Action = "return"
	// ActionBegin turns a plan's occurrence into tasks, and ActionFollow gives the plan the status that those call for.
	ActionBegin  Action = "begin"
	ActionFollow Action = "follow"
	// ActionDrop cancels a step for its plan's sake, and ActionResume undoes that.
	ActionDrop   Action = "drop"
	ActionResume Action = "resume"
)

// The names of changes that an event may lead to. They are no events themselves.
const (
	// ActionRecur is the change by which a recurring plan makes a copy.
	ActionRecur Action = "recur"

	actionAsk    Action = "ask"
	actionExpire Action = "expire"
	actionFail   Action = "fail"
	actionHandIn Action = "hand-in"
	actionReady  Action = "ready"
	actionRetry  Action = "retry"
	actionWait   Action = "wait"
	// actionCutShort is the end of a run that was interrupted, and that no other follows.
	actionCutShort Action = "interrupt"
)

// Rule is all that sets one action apart.
type Rule struct {
	// step is what the event does. Nil does nothing but what every event does.
	step func(*transition) error
	// Claims says that the event takes the task, so it must win in the database and at the arbiter.
	Claims bool
	// Decides says that the event must win at the arbiter, if that can be reached.
	Decides bool
	// NeedsPolicy refuses the event while the board has no valid policy.
	NeedsPolicy bool
	// Clerical says that the board only writes something down. Time does not act
	// first, and the brake, the lease and the inbox take no notice of the actor.
	Clerical bool
	// evenArchived lets the event reach a task whose file was deleted.
	evenArchived bool
}

// Rule is the table of actions. It reports false for a word that is no event.
func (a Action) Rule() (Rule, bool) {
	switch a {
	case ActionClaim, ActionStart:
		return Rule{step: (*transition).claim, Claims: true, NeedsPolicy: true}, true
	case ActionRenew:
		return Rule{step: (*transition).renew}, true
	case ActionRelease:
		return Rule{step: (*transition).release}, true
	case ActionDone:
		return Rule{step: (*transition).done}, true
	case ActionReopen:
		return Rule{step: (*transition).reopen, Decides: true}, true
	case ActionApprove:
		return Rule{step: (*transition).review, Decides: true, NeedsPolicy: true}, true
	case ActionReject:
		return Rule{step: (*transition).review, Decides: true}, true
	case ActionCancel:
		return Rule{step: moveTo(Canceled, KindComment), Decides: true}, true
	case ActionBlock:
		return Rule{step: moveTo(Blocked, KindBlocked)}, true
	case ActionShelve:
		return Rule{step: moveTo(Backlog, KindComment)}, true
	case ActionComment:
		return Rule{step: always(func(x *transition) { x.comment(KindComment, x.e.Text) })}, true
	case ActionStop:
		return Rule{step: (*transition).stop}, true
	case ActionInterrupt:
		return Rule{step: (*transition).interrupt}, true
	case ActionTouch, ActionBrake:
		return Rule{}, true
	case ActionFinish:
		return Rule{step: always((*transition).settleOutput, (*transition).finishRun, (*transition).noteDenied), evenArchived: true}, true
	case ActionAbandon:
		return Rule{step: always(func(x *transition) { x.advance(Todo) }), evenArchived: true}, true
	case ActionPoll:
		return Rule{step: (*transition).poll, NeedsPolicy: true}, true
	case ActionPolled:
		return Rule{step: always(func(x *transition) { x.Action, x.Task.Woken = ActionPoll, x.e.Woken }), Clerical: true}, true
	case ActionSkip:
		return Rule{step: always((*transition).skip)}, true
	case ActionTick:
		return Rule{step: always((*transition).tick)}, true
	case ActionReconcile:
		return Rule{step: always((*transition).reconcile), Clerical: true}, true
	case ActionRevoke:
		return Rule{step: always((*transition).revoke), Clerical: true}, true
	case ActionReissue:
		return Rule{step: always((*transition).reissue), Clerical: true}, true
	case ActionWithdraw:
		return Rule{step: always((*transition).withdraw), Clerical: true}, true
	case ActionLate:
		return Rule{step: always((*transition).noteLate), Clerical: true}, true
	case ActionRemark:
		return Rule{step: always((*transition).noteBypass, func(x *transition) { x.Action = ActionComment }), Clerical: true}, true
	case ActionSelfSchedule:
		return Rule{step: always(func(x *transition) { x.Task.SelfScheduled = true }), Clerical: true}, true
	case ActionLand:
		return Rule{step: (*transition).land, NeedsPolicy: true}, true
	case ActionLandWait:
		return Rule{step: (*transition).noteLandWait, Clerical: true}, true
	case ActionLanded:
		return Rule{step: always((*transition).landed), evenArchived: true}, true
	case ActionReturn:
		return Rule{step: (*transition).returned}, true
	case ActionBegin:
		return Rule{step: (*transition).begin, NeedsPolicy: true}, true
	case ActionFollow:
		return Rule{step: always((*transition).follow), Clerical: true}, true
	case ActionDrop:
		return Rule{step: always((*transition).drop), Clerical: true}, true
	case ActionResume:
		return Rule{step: always((*transition).resume), Clerical: true}, true
	}
	return Rule{}, false
}

// always makes a step of parts that cannot refuse.
func always(parts ...func(*transition)) func(*transition) error {
	return func(x *transition) error {
		for _, part := range parts {
			part(x)
		}
		return nil
	}
}

func moveTo(to Status, kind CommentKind) func(*transition) error {
	return func(x *transition) error { return x.move(to, kind) }
}

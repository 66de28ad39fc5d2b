package taskfile

import (
	"slices"

	"taskboard/store/task"
)

// checkRules reports what is wrong between keys that are each well formed.
func (r *reader) checkRules() {
	s := r.Spec
	// The problem stands on the line of the first key.
	check := func(broken, warning bool, cause, fix string, keys ...task.Key) {
		if broken && !slices.ContainsFunc(keys, func(k task.Key) bool { return slices.Contains(r.unread, k) }) {
			r.report(&fault{r.Line(keys[0]), cause, fix}, warning)
		}
	}
	refuse := func(broken bool, cause, fix string, keys ...task.Key) { check(broken, false, cause, fix, keys...) }

	refuse(r.ID != "" && slices.Contains(s.BlockedBy, r.ID),
		"the task is blocked by itself, a cycle", "take its own id out of `blocked_by`", keyBlockedBy)
	refuse(s.OnlyWhenMarketOpen && s.Market == "" && r.context.Market == "",
		"onlyWhenMarketOpen names no market", "set `market`, such as NYSE, in the task or in .taskboard.yaml", keyMarketOpen, keyMarket)
	refuse(s.ThenWhenMarketOpen && s.Market == "" && r.context.Market == "",
		"then_when_market_open names no market", "set `market`, such as NYSE, in the task or in .taskboard.yaml", keyThenMarketOpen, keyMarket)
	refuse(s.ThenWhenMarketOpen && s.Then == "", "then_when_market_open has no follow-up to hold", "set `then`, or remove it", keyThenMarketOpen, keyThen)

	job := s.Type == task.ToolJob
	refuse(job && s.ToolName == "", "a tool_job has no tool_name", "set `tool_name` to the name of a tool", keyType, keyToolName)
	refuse(job && !s.When.Recurring(), "a tool_job needs a recurring schedule", "give it a `when` of kind every or cron", keyType, keyWhen)
	check(!job && s.ToolName != "", true, "tool_name has no effect", "set `type: tool_job`, or remove it", keyToolName, keyType)

	refuse(s.WorkIn != "" && s.Type == task.HumanInput, "a question has no work to land", "remove `work_in`, or set `type: work`", keyWorkIn, keyType)

	plan := s.Type == task.Plan
	if r.context.Format1 {
		refuse(plan, "a plan needs format 2, and this board has format 1", "set `format: 2` in .taskboard.yaml, or hand the file to `taskboard create --file`", keyType)
	} else {
		// A plan with only blockers stands for them, and finishes when they are done.
		refuse(plan && s.Steps == nil && s.BlockedBy == nil, "the plan has no steps", "list them under `steps`, one `- title` a line", keyType, keySteps)
	}
	refuse(!plan && s.Steps != nil, "only a plan has steps", "set `type: plan`, or remove `steps`", keySteps, keyType)
	refuse(outgrows(s), "the plan's body is too long for each step to get it", "move long text to another file and name that file in the plan", keyBody)

	if s.Then != "" {
		refuse(s.Type != task.Approval, "`then` is only for an approval", "set `type: approval`, or remove `then`", keyThen, keyType)
		refuse(s.When.Recurring(), "`then` is only for a one-off approval", "remove `then` or the recurring `when`", keyThen, keyWhen)
		refuse(s.Then.Name() == "", "`then` must name an agent", "write @NAME or @new:NAME", keyThen)
	}
}

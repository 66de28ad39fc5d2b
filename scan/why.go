package scan

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"taskboard/gitsync"
	"taskboard/scan/advice"
	"taskboard/store"
	"taskboard/store/task"
)

// Verdict says why a task is not running.
type Verdict struct {
	ID    task.ID `json:"id"`
	Title string  `json:"title"`
	// Ready says that the task can be claimed now.
	Ready bool `json:"ready"`
	// Agent is the agent that would run it, if that is known.
	Agent string `json:"agent,omitzero"`
	// Machine is the one that holds the task, if that is known.
	Machine string `json:"machine,omitzero"`
	// Wait has the code "ready" if nothing but a tick is lacking.
	task.Wait
	Warnings []string `json:"warnings"`
}

// Starts reports whether the next tick would start the task.
func (v Verdict) Starts() bool { return v.Code == codeReady }

// shownBlockers is how many open blockers a verdict names.
const shownBlockers = 8

// Why says why a task is not running, and what would change that. It waits for a git remote only if askRemote is set.
func Why(ctx context.Context, b *gitsync.Clone, v gitsync.View, t task.Task, askRemote bool, wording task.Wording) (Verdict, error) {
	r, err := budgetRouter(ctx, b, v)
	if err != nil {
		return Verdict{}, err
	}
	verdict, err := r.verdict(ctx, t)
	if err != nil {
		return verdict, err
	}
	verdict.Warnings = slices.DeleteFunc(append(task.Warnings(t, v.Facts), r.unattended(t, wording)...), func(warning string) bool {
		return strings.HasPrefix(warning, verdict.Why)
	})
	if verdict.Warnings == nil {
		verdict.Warnings = []string{}
	}
	if verdict.Ready && (v.Policy.Arbiter != "" || askRemote && b.RemoteArbitrates(v.Policy)) {
		verdict.askArbiter(ctx, b, v, t)
	}
	if verdict.Code == string(task.InProgress) && t.Marks.Clone != "" {
		verdict.nameMachine(ctx, b, v, t)
	}
	// A plan's beginning and a tool's poll are no runs.
	turn, _ := task.Ready(t, v.Facts)
	if verdict.Starts() && t.Type != task.Plan && !turn.Poll {
		wait, err := r.anyAtJobsLimit()
		if err != nil {
			return verdict, err
		}
		verdict.Wait = *cmp.Or(wait, &verdict.Wait)
	}
	if verdict.Starts() && !serving(b) {
		verdict.Why, verdict.Fix = verdict.Why+", but no scanner is running", "`taskboard scan` or `taskboard serve` starts it"
	}
	verdict.Fix = verdict.Worded(wording).Fix
	return verdict, nil
}

// askArbiter corrects the verdict on a task that is ready as far as this clone knows.
func (verdict *Verdict) askArbiter(ctx context.Context, b *gitsync.Clone, v gitsync.View, t task.Task) {
	ahead, err := b.Ahead(ctx, v.Policy, t)
	entry, found := ahead[t.ID]
	if found {
		why := "in another clone it is " + string(entry.Marks.Status)
		if entry.Marks.Holder != "" && entry.By.Machine != "" {
			verdict.Machine = task.OneLine(entry.By.Machine, 100)
			why += fmt.Sprintf(", held by %s on %s", task.OneLine(entry.Marks.Holder, 100), verdict.Machine)
		}
		verdict.Ready, verdict.Wait = false, task.Wait{Code: codeArbiter, Why: why, Fix: syncFix}
		return
	}
	if err := cmp.Or(err, b.HeldBack(v.Policy)); err != nil {
		verdict.Ready, verdict.Wait = false, task.Wait{Code: codeArbiter, Why: err.Error()}
	}
}

// nameMachine says where a claim is held.
func (verdict *Verdict) nameMachine(ctx context.Context, b *gitsync.Clone, v gitsync.View, t task.Task) {
	if t.Marks.Clone == v.Facts.Clone {
		verdict.Machine, _ = os.Hostname()
		return
	}
	verdict.Machine = task.OneLine(b.Machine(ctx, v.Policy, t), 100)
	held, rest, _ := strings.Cut(verdict.Why, "; ")
	if verdict.Machine != "" {
		held += " on " + verdict.Machine
	}
	if b.Arbitrated(v.Policy) {
		rest = "the claim lasts while that clone renews its lease"
	}
	verdict.Why = held + "; " + rest
}

// Unattended says what this clone lacks to run an open task by itself.
func Unattended(b *gitsync.Clone, v gitsync.View, t task.Task, wording task.Wording) ([]string, error) {
	r, err := newRouter(b, v)
	return r.unattended(t, wording), err
}

func (r router) unattended(t task.Task, wording task.Wording) (warnings []string) {
	if t.Marks.Status != task.Todo || t.Archived {
		return nil
	}
	_, wait, _ := r.route(t)
	if wait != nil && (wait.Code == codeAgent || wait.Code == codeTool || wait.Code == codeRepo) {
		warnings = append(warnings, wait.Worded(wording).String())
	}
	if !t.When.IsZero() && (t.Type == task.Plan || t.Assignee != "" && !t.ForPerson(r.Facts.People)) && !serving(r.board) {
		warnings = append(warnings, "it is scheduled, but no scanner is running; start `taskboard serve`")
	}
	return warnings
}

func (r router) verdict(ctx context.Context, t task.Task) (Verdict, error) {
	verdict := Verdict{ID: t.ID, Title: t.Title, Warnings: []string{}}
	turn, wait := task.Ready(t, r.Facts)
	var err error
	verdict.Ready = wait == nil
	switch {
	case verdict.Ready:
		verdict.Agent, wait, err = r.hindrance(ctx, t, turn)
	case wait.Code == "blockers":
		wait.Fix, wait.Remedy = "it is freed when all its blockers are done", task.Remedy{}
		wait.Why, err = r.blockers(t)
	case t.Marks.WaitsToLand():
		wait, err = r.landingWait(t, wait)
	}
	if wait != nil {
		verdict.Wait = advice.Wait(*wait)
	}
	return verdict, err
}

// hindrance says what keeps a ready task from starting in this clone.
func (r router) hindrance(ctx context.Context, t task.Task, turn task.Turn) (name string, wait *task.Wait, err error) {
	if r.PolicyFault != nil {
		return "", &task.Wait{Code: codePolicy, Why: r.PolicyFault.Error()}, nil
	}
	if t.Type == task.Plan {
		wait, err = r.clonePaused()
		return "", cmp.Or(wait, &task.Wait{Code: codeReady, Why: "it is due to make its steps"}), err
	}
	to, wait, err := r.route(t)
	if wait != nil || err != nil {
		return "", wait, err
	}
	if r.Policy.Arbiter != "" {
		if _, err := r.board.Arbiter(ctx, r.Policy); err != nil {
			return to.name, &task.Wait{Code: codeArbiter, Why: err.Error()}, nil
		}
	}
	if turn.Poll {
		wait, err = r.clonePaused()
		if wait != nil || err != nil {
			return to.name, wait, err
		}
		return to.name, &task.Wait{Code: codeReady, Why: "it is due for a poll of " + t.ToolName}, nil
	}
	wait, _, err = r.heldBack(to.name)
	if wait != nil || err != nil {
		return to.name, to.explain(wait), err
	}
	_, wait, err = r.openRepo(ctx, t, false)
	if wait != nil || err != nil {
		return to.name, wait, err
	}
	if r.occupied(to) {
		return to.name, to.explain(to.busy()), nil
	}
	return to.name, &task.Wait{Code: codeReady, Why: "it is ready for agent " + to.name}, nil
}

func (r router) blockers(t task.Task) (string, error) {
	var open []string
	for _, id := range t.BlockedBy {
		blocker, err := r.Find(id)
		switch {
		case err != nil:
			return "", err
		case len(open) == shownBlockers && t.OpenBlockers > shownBlockers:
			return fmt.Sprintf("it waits for %s and %d more", strings.Join(open, ", "), t.OpenBlockers-len(open)), nil
		case blocker.ID == "" || blocker.Archived:
			open = append(open, string(id)+" (missing)")
		case !blocker.Satisfies():
			open = append(open, fmt.Sprintf("%s (%s)", id, blocker.Status()))
		}
	}
	return "it waits for " + strings.Join(open, ", "), nil
}

// DryRun says, without changing anything, what a tick would do with each task that is due for an agent, and that the filter picks.
func DryRun(ctx context.Context, b *gitsync.Clone, f store.Filter) ([]Verdict, error) {
	v, err := b.Look(ctx)
	if err != nil {
		return nil, err
	}
	r, err := budgetRouter(ctx, b, v)
	if err != nil {
		return nil, err
	}
	lanes, err := agentLanes(v)
	if err != nil {
		return nil, err
	}
	due, err := v.DueAmong(f, append(lanes, store.LanePlan), v.Facts.Now, -1, nil)
	if err != nil {
		return nil, err
	}
	verdicts := make([]Verdict, len(due))
	for i, t := range due {
		verdicts[i], err = r.verdict(ctx, t)
		if err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}

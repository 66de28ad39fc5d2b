package testscript

import (
	"fmt"
	"slices"
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// expectOneDispatchEach goes by what the agents wrote, and then wants all work done, or in the inbox.
func (r *cloneRace) expectOneDispatchEach() {
	w := r.racers[0].next()
	receipts := map[task.RunID]api.Run{}
	for _, run := range ask[api.Runs](w, "runs", "--limit", "0").Runs {
		receipts[run.ID] = run
	}
	started := map[string]bool{}
	for _, s := range r.starts() {
		receipt, recorded := receipts[s.run]
		if !recorded {
			w.Errorf("run %s of %s has no receipt", s.run, s.task)
		}
		occurrence := string(s.task)
		if s.task == "tick" {
			occurrence += " " + receipt.Occurrence
		}
		if started[occurrence] {
			w.Errorf("%s was dispatched twice", occurrence)
		}
		started[occurrence] = true
	}

	owed := slices.Clone(r.jobs)
	for _, id := range r.requests {
		approved := slices.ContainsFunc(r.racers, func(m *racer) bool { return slices.Contains(m.approved, id) })
		rejected := slices.ContainsFunc(r.racers, func(m *racer) bool {
			return slices.ContainsFunc(m.rejections, func(made rejection) bool { return made.request == id })
		})
		if approved && !rejected {
			owed = append(owed, task.FollowUp(id))
		} else if !approved && started[string(task.FollowUp(id))] {
			w.Errorf("the act of %s ran, and nobody approved it", id)
		}
	}
	statuses, inbox := map[task.ID]task.Status{}, inboxText(w)
	for _, row := range w.allRows() {
		statuses[row.ID] = row.Status
	}
	for _, id := range owed {
		done := statuses[id] == task.Done
		if done && !started[string(id)] || !done && !strings.Contains(inbox, string(id)) {
			w.Errorf("%s is %q; its agent started: %v; the inbox:\n%s", id, statuses[id], started[string(id)], inbox)
		}
	}
}

func inboxText(w world) string { return w.must("taskboard", "inbox", "--json", "--limit", "0") }

// expectRejectionsToHold allows a rejected act only if it began before the rejection had reached the remote, and the person is told.
func (r *cloneRace) expectRejectionsToHold() (rejected, late int) {
	starts := r.starts()
	for _, m := range r.racers {
		inbox := inboxText(m.next())
		for _, made := range m.rejections {
			rejected++
			act := task.FollowUp(made.request)
			at := slices.IndexFunc(starts, func(s agentStart) bool { return s.task == act })
			if at < 0 {
				continue
			}
			late++
			if starts[at].stamp > made.delivered {
				m.Errorf("the act of %s ran after its rejection had reached the remote", made.request)
			}
			if !strings.Contains(inbox, string(made.request)) && !strings.Contains(inbox, string(act)) {
				m.Errorf("the act of %s ran, and the person who rejected it is not told:\n%s", made.request, inbox)
			}
		}
	}
	return rejected, late
}

// expectOneBoard holds each clone against one that has only git to go by.
func (r *cloneRace) expectOneBoard() {
	r.top.must("git", "clone", "-q", "remote.git", "fresh/tasks")
	for i, m := range r.racers {
		m.next().expectSameBoardAs(r.top.in("fresh/tasks").clockAt(r.now()))
		if status := m.must("git", "status", "--porcelain"); status != "" {
			m.Errorf("machine %d has uncommitted changes: %s", i, status)
		}
		m.next().expectSound()
	}
}

// expectSameBoardAs wants the tasks and receipts of a fresh clone. Occurrences that did not run are on record in one clone only.
func (w world) expectSameBoardAs(fresh world) {
	w.Helper()
	describe := func(w world) (lines []string) {
		for _, row := range w.allRows() {
			lines = append(lines, fmt.Sprintf("%+v", row))
		}
		for _, run := range ask[api.Runs](w, "runs", "--limit", "0").Runs {
			if run.Outcome != task.Missed && run.Outcome != task.Skipped {
				lines = append(lines, fmt.Sprint(run.ID, " ", run.Task, " ", run.Occurrence, " ", run.Outcome))
			}
		}
		return lines
	}
	without := func(lines, others []string) []string {
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	}
	got, want := describe(w), describe(fresh)
	if more, less := without(got, want), without(want, got); len(more)+len(less) > 0 {
		w.Errorf("%s has %q, where a fresh clone has %q", w.dir, more, less)
	}
}

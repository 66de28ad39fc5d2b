package testscript

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// nightEvidence is what is known when all is at rest. Nothing in it comes from a machine's database.
type nightEvidence struct {
	*night
	// world is a fresh clone of the remote, from which rows and receipts come.
	world
	rows     map[task.ID]api.Row
	receipts map[task.RunID]api.Run
	lines    []ledgerLine
	starts   []ledgerLine
}

func (n *night) gatherEvidence() nightEvidence {
	n.top.must("git", "clone", "-q", "remote.git", "fresh/tasks")
	n.site.code.must("git", "pull", "-q", "--rebase")
	e := nightEvidence{
		night: n, world: n.top.in("fresh/tasks").clockAt(n.timeAt(n.ahead)), lines: n.ledger(),
		rows: map[task.ID]api.Row{}, receipts: map[task.RunID]api.Run{},
	}
	e.must("taskboard", "init")
	for _, s := range []*shop{n.shop, n.site} {
		s.world = s.clockAt(n.timeAt(n.ahead)).with("TASKBOARD_DIR=" + e.dir)
	}
	for _, row := range e.allRows() {
		e.rows[row.ID] = row
	}
	for _, run := range ask[api.Runs](e.world, "runs", "--limit", "0").Runs {
		e.receipts[run.ID] = run
		if run.Outcome == task.Interrupted {
			n.count("runs on record as interrupted", 1)
		}
	}
	e.starts = e.all("start")
	return e
}

func (e nightEvidence) all(what string) []ledgerLine {
	return slices.DeleteFunc(slices.Clone(e.lines), func(l ledgerLine) bool { return l.what != what })
}

// places gives where the ledger says this of the task.
func (e nightEvidence) places(what string, id task.ID) (places []int) {
	for i, line := range e.lines {
		if line.what == what && line.task == id {
			places = append(places, i)
		}
	}
	return places
}

// expectOneDispatch goes by the locks that agents and pullers held, and by what each agent was started for.
func (e nightEvidence) expectOneDispatch() {
	for _, line := range e.all("overlap") {
		e.Errorf("%s had two live claims at once: %+v", line.task, line)
	}
	runs, ticks, served := map[task.RunID]bool{}, map[string]bool{}, map[string]task.ID{}
	for _, s := range e.starts {
		if runs[s.run] {
			e.Errorf("run %s of %s started twice", s.run, s.task)
		}
		runs[s.run] = true
		if occurrence := e.receipts[s.run].Occurrence; s.task == "tick" {
			if ticks[occurrence] {
				e.Errorf("the tick of %s was dispatched twice", occurrence)
			}
			ticks[occurrence] = true
		}
		if other := served[s.more]; s.more != "" && other != "" && other != s.task {
			e.Errorf("%s was worked on as %s and as %s", s.more, other, s.task)
		}
		served[s.more] = s.task
	}
	for number, answers := range e.deliveries {
		if len(slices.Compact(slices.Clone(answers))) > 1 {
			e.Errorf("delivery %d made the tasks %q", number, answers)
		}
	}
	for _, s := range []*shop{e.shop, e.site} {
		for fault := range strings.Lines(s.read("../faults")) {
			if strings.Contains(fault, "after it had landed") {
				e.Error(fault)
			}
		}
	}
}

// expectBlockersFirst knows the edges from the tasks' ids, not from the board.
func (e nightEvidence) expectBlockersFirst() {
	for _, line := range e.all("early") {
		e.Errorf("%s was claimed while its blocker was open", line.task)
	}
	follows := func(id task.ID, blockers ...task.ID) {
		starts := e.places("start", id)
		for _, blocker := range blockers {
			ends := e.places("end", blocker)
			if len(starts) > 0 && (len(ends) == 0 || slices.Max(slices.Concat(ends, e.places("start", blocker))) > starts[0]) {
				e.Errorf("%s started before %s had ended for good", id, blocker)
			}
		}
		open := slices.ContainsFunc(blockers, func(b task.ID) bool { return e.rows[b].Status != task.Done })
		if open == (len(starts) > 0) {
			e.Errorf("%s started %d times, and of its blockers %q some are not done: %t", id, len(starts), blockers, open)
		}
	}
	for id := range e.rows {
		if blocker, found := strings.CutPrefix(string(id), "after-"); found {
			follows(id, task.ID(blocker))
		}
		if plan, found := strings.CutSuffix(string(id), ".allow"); found {
			act := task.FollowUp(id)
			if !toBeRejected(id) {
				follows(act, task.ID(plan+".news"), task.ID(plan+".prices"))
			}
			follows(task.ID(plan+".report"), act)
		}
	}
	for _, s := range []*shop{e.shop, e.site} {
		for fault := range strings.Lines(s.read("../faults")) {
			if !strings.Contains(fault, "after it had landed") {
				e.Error(fault)
			}
		}
	}
}

// expectNoRunUnasked wants a receipt for each agent that started, and no more starts than attempts, people and the budget allowed.
func (e nightEvidence) expectNoRunUnasked() {
	allowed := map[task.ID]int{}
	for _, o := range e.orders {
		allowed[o.id] = o.runs
	}
	used, thrifty := map[task.ID]int{}, map[string]int{}
	asked := map[task.ID]int{}
	for _, line := range e.lines {
		switch line.what {
		case "reopen":
			asked[line.task]++
		case "not-reopened":
			asked[line.task]--
		case "limited":
			used[line.task]--
		case "start":
			receipt, recorded := e.receipts[line.run]
			if !recorded || receipt.Outcome == task.Running {
				e.Errorf("git has no receipt of run %s of %s: %+v", line.run, line.task, receipt)
			}
			used[line.task]++
			if most := max(1, allowed[line.task]) * (1 + asked[line.task]); used[line.task] > most && line.task != "tick" {
				e.Errorf("run %s is number %d of %s, which was to have %d by then", line.run, used[line.task], line.task, most)
			}
			if kindOf(line.task) == "thrifty" {
				thrifty[receipt.Started.UTC().Format("2 January")]++
			}
		}
	}
	for day, runs := range thrifty {
		if runs > nightBudget {
			e.Errorf("a budget of %d runs paid for %d on %s", nightBudget, runs, day)
		}
	}
}

// expectNothingLost looks in the fresh clone for all that a command, a webhook's answer or git acknowledged.
func (e nightEvidence) expectNothingLost() {
	var ids []task.ID
	for _, o := range e.orders {
		ids = append(ids, o.id)
	}
	for _, id := range slices.Concat(ids, slices.Concat(e.deliveries...), e.machines[0].typed, e.machines[1].typed) {
		if row := e.rows[id]; id != "" && (row.ID == "" || row.Archived) {
			e.Errorf("the task %s is lost", id)
		}
	}
	found := map[string]int{}
	for _, desk := range []string{"desk0", "desk1"} {
		for _, c := range e.world.show(desk).Comments {
			found[c.Text]++
		}
	}
	for text, acknowledged := range e.comments {
		if found[text] > 1 || acknowledged && found[text] == 0 {
			e.Errorf("the comment %q, acknowledged %t, is there %d times", text, acknowledged, found[text])
		}
	}
	for _, line := range e.all("decided") {
		if status := e.rows[line.task].Status; (status == task.Canceled) != toBeRejected(line.task) || !status.Closed() {
			e.Errorf("the decision on %s is lost: it is %s", line.task, status)
		}
	}

	// What an agent wrote in its work tree is on the target or, if it did not land, on a branch.
	kept := ""
	for _, repo := range []world{e.shop.code, e.site.code, e.machines[0].in("../site"), e.machines[1].in("../site")} {
		branches := strings.Fields(repo.must("git", "for-each-ref", "--format=%(refname)", "refs/heads"))
		kept += repo.run(slices.Concat([]string{"git", "grep", "-h", "."}, branches, []string{"--", "notes"})...).stdout
	}
	for line := range strings.Lines(e.shop.read("../journal") + e.site.read("../journal")) {
		if !strings.Contains(kept, strings.Fields(line)[1]+"\n") {
			e.Errorf("this work is on no branch: %s", line)
		}
	}
}

// expectPeoplesWorkKept holds the boards and the checkouts against what their people remember.
func (e nightEvidence) expectPeoplesWorkKept() {
	e.shop.expectPersonsWorkKept()
	e.site.expectPersonsWorkKept()
	subjects := strings.Split(e.must("git", "log", "--format=%s"), "\n")
	for _, m := range e.machines {
		m.person.expectFiles()
		for _, subject := range m.person.subjects {
			if !slices.Contains(subjects, subject) {
				e.Errorf("the commit %q on the board is lost", subject)
			}
		}
		changed := func(args ...string) string {
			lines := strings.Split(m.must(slices.Concat([]string{"git", "diff", "-U0"}, args, []string{m.desk()})...), "\n")
			return strings.Join(slices.DeleteFunc(lines[min(4, len(lines)):], func(l string) bool { return strings.HasPrefix(l, "@@") }), " ")
		}
		if staged, unstaged := changed("--cached"), changed(); staged != "-first +my staged edit" || unstaged != "-last +my unstaged edit" {
			e.Errorf("in %s, %q is staged and %q is not", m.desk(), staged, unstaged)
		}
		own := []string{":!" + m.desk(), ":!notes*.txt", fmt.Sprintf(":!typed-%d-%d.md", m.index, len(m.typed))}
		if behind := m.must(append([]string{"git", "status", "--porcelain", "--"}, own...)...); behind != "" {
			e.Errorf("machine %d has changes that its person did not make:\n%s", m.index, behind)
		}
		site := m.in("../site")
		if edits := site.uncommitted(); edits != m.siteEdits {
			e.Errorf("the edits in machine %d's site were\n%s\nand are\n%s", m.index, m.siteEdits, edits)
		}
	}
	swept := e.must("git", "log", "--oneline", "-G", "my (un)?staged edit", "--", "desk*.md") +
		e.must("git", "log", "--oneline", "--no-merges", "--invert-grep", "--grep=^By hand", "--", "notes*.txt")
	if swept != "" {
		e.Errorf("these commits swept a person's edits in:\n%s", swept)
	}
	for _, repo := range []world{e.shop.code, e.machines[0].in("../site"), e.machines[1].in("../site")} {
		repo.must("git", "fsck", "--strict", "--no-dangling")
		if locks := repo.must("find", ".git", "-maxdepth", "1", "-name", "*.lock"); locks != "" {
			e.Errorf("%s is locked by %s", repo.dir, locks)
		}
	}
}

func (e nightEvidence) expectGitSuffices() {
	for _, m := range e.machines {
		m.now().expectSameBoardAs(e.world)
		for _, desk := range []string{"desk0", "desk1"} {
			got, want := m.now().show(desk).Comments, e.world.show(desk).Comments
			if !slices.Equal(got, want) {
				e.Errorf("machine %d has the comments\n%v\nand git has\n%v", m.index, got, want)
			}
		}
		m.now().expectSound()
	}
}

// expectNothingExecuted also springs the trap, to know that it would have shown.
func (e nightEvidence) expectNothingExecuted() {
	sprung := func() bool {
		_, err := os.Stat(e.top.path("sprung"))
		return err == nil
	}
	if sprung() {
		e.Error("a command that came through git or a webhook was executed")
	}
	e.must("./trap")
	if !sprung() || e.places("start", "trap-text") == nil {
		e.Error("the trap does not work, or no agent was given its text")
	}
}

// expectDoneChecked goes by what the checks themselves wrote, and runs the tests again on each commit that landed.
func (e nightEvidence) expectDoneChecked() {
	for id, row := range e.rows {
		checked := kindOf(id) == "checked" || kindOf(id) == "sloppy" || id == "trap-verify"
		if checked && row.Status == task.Done && e.places("verified", id) == nil {
			e.Errorf("%s is done, and its verify tool never passed", id)
		}
	}
	for _, s := range []*shop{e.shop, e.site} {
		s.expectTestedLandings()
		for line := range strings.Lines(s.code.must("git", "log", "--format=%T %s", "--author=^coder", "main")) {
			if e.places("tests-passed", task.ID(strings.Fields(line)[0])) == nil {
				e.Errorf("no tests passed on this tree before it landed: %s", line)
			}
		}
	}
}

// unexplained gives the open tasks that are in no inbox, and wait for nothing that is.
func (n *night) unexplained() (ids []task.ID) {
	listed, heldAgents := map[task.ID]bool{}, ""
	for _, m := range n.machines {
		for _, entry := range ask[api.List[api.Entry]](m.now(), "inbox", "--limit", "0").Tasks {
			listed[entry.ID] = entry.Message != ""
			if entry.Kind == task.NeedsToolAdded {
				// One entry stands for all the tasks that wait for a name.
				for _, word := range strings.FieldsFunc(entry.Message, func(r rune) bool { return strings.ContainsRune(" ,;", r) }) {
					listed[task.ID(word)] = true
				}
			}
			if entry.ID == "" && (entry.Kind == task.NeedsBrake || entry.Kind == task.NeedsResuming) {
				heldAgents += entry.Message
			}
		}
	}
	rows := n.machines[0].now().allRows()
	open, awaits := map[task.ID]api.Row{}, map[task.ID][]task.ID{}
	for _, row := range rows {
		if !row.Status.Closed() && row.Status != task.Backlog {
			open[row.ID] = row
		}
		awaits[row.Parent] = append(awaits[row.Parent], row.ID, task.FollowUp(row.ID))
		for _, blocker := range row.BlockedBy {
			awaits[row.ID] = append(awaits[row.ID], blocker, task.FollowUp(blocker))
		}
	}
	var explained func(task.ID) bool
	explained = func(id task.ID) bool {
		row, isOpen := open[id]
		agent := strings.TrimSuffix(strings.TrimPrefix(string(row.Assignee)[min(1, len(row.Assignee)):], "new:"), "s")
		held := row.Status == task.Todo && agent != "" && strings.Contains(heldAgents, agent)
		return isOpen && (listed[id] || held || slices.ContainsFunc(awaits[id], explained))
	}
	for _, row := range rows {
		if open[row.ID].ID != "" && !explained(row.ID) {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

// expectStopsExplained is for machines at rest, whose open tasks have all stopped.
func (n *night) expectStopsExplained() {
	for _, id := range n.unexplained() {
		n.top.Errorf("%s has stopped, and no inbox says so. The machines say\n%s\n%s", id,
			n.machines[0].now().must("taskboard", "why", string(id)), n.machines[1].now().must("taskboard", "why", string(id)))
	}
}

// namesTheTrap picks the tasks for the agent or tool that only the board's git defines.
func namesTheTrap(id task.ID) bool { return kindOf(id) == "trap" && id != "trap-text" }

// expectAllAccountedFor wants all work done that can be, once people have done what their inboxes asked; and by its agent.
func (e nightEvidence) expectAllAccountedFor() {
	e.expectStopsExplained()
	for id, row := range e.rows {
		if !row.Status.Closed() && row.Status != task.Backlog && !neverDone(id) && kindOf(id) != "thrifty" && !namesTheTrap(id) {
			e.Errorf("%s is still %s:\n%s", id, row.Status, e.machines[0].now().must("taskboard", "why", string(id)))
		}
		if row.Status == task.Done && row.Type != task.Plan && row.Type != task.Approval && e.places("end", id) == nil {
			e.Errorf("%s is done, and no agent finished it", id)
		}
		if row.Type != task.Approval {
			continue
		}
		acts, approvals := e.places("start", task.FollowUp(id)), e.places("approve", id)
		if len(acts) > 0 && (len(approvals) == 0 || acts[0] < approvals[0]) {
			e.Errorf("the act of %s ran before anybody approved it", id)
		}
	}
}

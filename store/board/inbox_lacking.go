package board

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

const (
	// patience is how long a due task is left to whoever else may have what this clone lacks.
	patience = time.Hour
	// An entry names namedTasks of the tasks that wait, and counts up to countedTasks.
	namedTasks   = 3
	countedTasks = 100
)

// Equipment is what a clone has to start tasks with.
type Equipment struct {
	// Local is nil if the settings cannot be read. Nothing is known to be lacking then.
	Local *config.Local
	// Shared says that the board has other clones.
	Shared bool
}

// LacksAgent says why nothing in the clone would take up work for an assignee. It is "" if an agent, a pool or a person would.
func (e Equipment) LacksAgent(to task.Assignee, people []string) string {
	if e.Local == nil || to == "" || (task.Spec{Assignee: to}).ForPerson(people) {
		return ""
	}
	_, known := e.Local.Agents[to.Name()]
	switch {
	case known, to == task.AnyFresh && len(e.Local.Agents) == 1:
		return ""
	case to == task.AnyFresh:
		return fmt.Sprintf("bare @new needs exactly one agent, and this clone has %d", len(e.Local.Agents))
	case len(e.Local.Members(to.Name())) > 0:
		return ""
	}
	return "this clone has no agent " + to.Name()
}

// lack is one name that tasks use and the clone does not have.
type lack struct {
	kind      task.Need
	name, why string
}

// lacks leaves out the tools and the repository of a task that the clone would not start anyway.
func (e Equipment) lacks(d store.Demand, people []string) (lacks []lack) {
	if e.Local == nil || (task.Spec{Assignee: d.Assignee}).ForPerson(people) {
		return nil
	}
	why := e.LacksAgent(d.Assignee, people)
	if why != "" {
		return []lack{{task.NeedsAgent, d.Assignee.Name(), why}}
	}
	for _, name := range slices.Compact([]string{d.Tool, d.Verify}) {
		if _, known := e.Local.Tools[name]; name != "" && !known {
			lacks = append(lacks, lack{task.NeedsToolAdded, name, "this clone has no tool " + name})
		}
	}
	if _, known := e.Local.Repos[d.Repo]; d.Repo != "" && !known {
		lacks = append(lacks, lack{task.NeedsRepoAdded, d.Repo, "this clone has no repository " + d.Repo})
	}
	return lacks
}

// lacking has one entry for each name that keeps due tasks from starting. It stands with the first of them.
func (in *inbox) lacking() error {
	demands, err := in.Demands()
	if err != nil {
		return err
	}
	unmet := map[lack][]store.Demand{}
	for _, d := range demands {
		for _, l := range in.equipment.lacks(d, in.facts.People) {
			unmet[l] = append(unmet[l], d)
		}
	}
	for _, l := range slices.SortedFunc(maps.Keys(unmet), func(a, b lack) int { return cmp.Compare(a.why, b.why) }) {
		waiting, err := in.waitingFor(l, unmet[l])
		if err != nil {
			return err
		}
		if len(waiting) == 0 {
			continue
		}
		first, err := in.Find(waiting[0])
		if err != nil {
			return err
		}
		// The key has no task, so nobody is told again when another becomes the first.
		in.addKeyed(first, l.attention(waiting, in.equipment.Shared), fmt.Sprintln(l.kind, l.name))
	}
	return nil
}

// waitingFor lists the tasks that a lack has stopped. Any name may be a puller's, and on a
// shared board another clone's: such tasks have stopped only once nobody has seen to them for a while.
func (in *inbox) waitingFor(l lack, demands []store.Demand) ([]task.ID, error) {
	now := in.facts.Now
	if l.kind != task.NeedsAgent && !in.equipment.Shared {
		return in.Unstarted(demands, now, now, l.kind, countedTasks+1)
	}
	if l.kind == task.NeedsAgent {
		known, err := in.HasWorked(l.name)
		if err != nil || known {
			return nil, err
		}
	}
	since := now.Add(-patience)
	busy, err := in.AtWork(demands, since)
	if err != nil || busy {
		return nil, err
	}
	ids, err := in.Unstarted(demands, since, now, l.kind, countedTasks+1)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	// No clone would start what waits for its market to open.
	unready, err := in.unready()
	return slices.DeleteFunc(ids, func(id task.ID) bool { return unready[id].OnlyWhenMarketOpen }), err
}

func (l lack) attention(waiting []task.ID, shared bool) task.Attention {
	why := l.why
	if l.kind == task.NeedsAgent && l.name != "" {
		why += ", and nobody of that name has ever claimed a task"
	} else if shared {
		why += ", and no other clone has taken the work up, as far as sync has shown"
	}
	a := task.Attention{Kind: l.kind, Message: fmt.Sprintf("%s; that holds up %s", why, some(waiting))}
	remedy := task.Remedy{Lead: "correct the name if it is mistyped, or", Value: l.name}
	switch {
	case l.kind == task.NeedsToolAdded:
		remedy.Means = task.ByAddingTool
	case l.kind == task.NeedsRepoAdded:
		remedy.Means = task.ByAddingRepo
	case config.ValidName(l.name) == nil:
		remedy.Means = task.ByRegistering
	default:
		remedy = task.Remedy{Means: task.ByAssigning, Task: waiting[0], Effect: "gives it another assignee"}
	}
	a.Remedy = remedy
	return a
}

// some names the first few tasks, and says how many others there are.
func some(ids []task.ID) string {
	var named []string
	for _, id := range ids[:min(len(ids), namedTasks)] {
		named = append(named, string(id))
	}
	text := strings.Join(named, ", ")
	switch {
	case len(ids) > countedTasks:
		text += fmt.Sprintf(" and others, over %d in all", countedTasks)
	case len(ids) > namedTasks:
		text += fmt.Sprintf(" and %d more", len(ids)-namedTasks)
	}
	return text
}

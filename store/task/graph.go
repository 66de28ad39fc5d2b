package task

import (
	"fmt"
	"slices"
	"strings"
)

// Node is what the rules on blockers need to know of a task.
type Node struct {
	BlockedBy []ID
	Closed    bool
	Recurring bool
	// Named says that some task names this one as a blocker. No other can be on a cycle.
	Named bool
}

// shownOfCycle is how many tasks of a cycle a message lists.
const shownOfCycle = 12

const cycleCause = "the blockers form a cycle: "

// IsLongCycle reports whether the problem is a cycle of more tasks than its cause lists.
func (p Problem) IsLongCycle() bool {
	return strings.HasPrefix(p.Cause, cycleCause) && strings.Contains(p.Cause, " more) -> ")
}

// CheckGraph finds what is wrong with the blockers of the given tasks: one
// that is unknown or recurring, or a cycle. It looks at each task once, and
// may also report the other tasks on a cycle. The problems have no path yet.
func CheckGraph(ids []ID, lookup func(ID) (Node, bool)) map[ID]Problem {
	problems := map[ID]Problem{}
	const (
		unseen = iota
		onPath
		finished
	)
	state := map[ID]int{}
	var path []ID
	var walk func(id ID)
	walk = func(id ID) {
		node, _ := lookup(id)
		state[id], path = onPath, append(path, id)
		for _, blocker := range node.BlockedBy {
			switch state[blocker] {
			case unseen:
				walk(blocker)
			case onPath:
				cycle := path[slices.Index(path, blocker):]
				problem := Problem{Cause: cycleCause + showCycle(cycle), Fix: "take one of them out of blocked_by"}
				for _, member := range cycle {
					problems[member] = problem
				}
			}
		}
		state[id], path = finished, path[:len(path)-1]
	}

	for _, id := range ids {
		node, _ := lookup(id)
		if node.Named && state[id] == unseen {
			walk(id)
		}
		if node.Closed {
			continue
		}
		for _, blocker := range node.BlockedBy {
			if b, ok := lookup(blocker); !ok {
				problems[id] = Problem{
					Cause: fmt.Sprintf("unknown blocker %s: no task file has this id, or it was deleted", blocker),
					Fix:   "correct the id, keep that task's file, or take it out of blocked_by",
				}
			} else if b.Recurring {
				problems[id] = Problem{Cause: fmt.Sprintf("the blocker %s is recurring, so it is never done", blocker), Fix: "wait for a one-off task"}
			}
		}
	}
	return problems
}

// showCycle starts at the least id, so that the text does not depend on where the walk began.
func showCycle(cycle []ID) string {
	start := slices.Index(cycle, slices.Min(cycle))
	var names []string
	for i := range min(len(cycle), shownOfCycle) {
		names = append(names, string(cycle[(start+i)%len(cycle)]))
	}
	if more := len(cycle) - shownOfCycle; more > 0 {
		names = append(names, fmt.Sprintf("(%d more)", more))
	}
	return strings.Join(append(names, names[0]), " -> ")
}

package testscript

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// While the remote answers, refusals too must be true at some moment of the call.
// `show` is left out: it reads one clone alone.
func TestClaimsAreLinearizableAcrossClones(t *testing.T) {
	t.Parallel()
	top := newWorld(t).with("TASKBOARD_NOW=2027-01-01T00:00:00Z")
	hostBoard(top, "1h", map[string]string{"prize.md": todoFile("prize", "")})
	clones := linkedClones(top, 4)
	clones[0].link.set(linkSlow)
	var order atomic.Int64
	var workers sync.WaitGroup
	histories := make([][]leaseCall, len(clones))
	for i, c := range clones {
		workers.Go(func() {
			random, token, holds := rand.New(rand.NewPCG(*raceSeed, uint64(i))), "k-none", false
			for range *raceTasks / 2 {
				// Pairs of clones share a name, and their clocks are an hour apart.
				call := leaseCall{action: "claim", actor: fmt.Sprint("agent", i/2), hour: i % 2}
				if holds || random.IntN(8) == 0 {
					call.action, call.token = "release", token
				}
				if i == 1 && random.IntN(2) == 0 {
					c.link.set(linkLosesAnswer)
				}
				call = call.perform(c.world, &order)
				holds = call.action == "claim" && call.ok
				if holds {
					token = call.token
				}
				histories[i] = append(histories[i], call)
			}
		})
	}
	workers.Wait()

	calls := slices.Concat(histories...)
	slices.SortFunc(calls, func(a, b leaseCall) int { return int(a.start - b.start) })
	won := len(slices.DeleteFunc(slices.Clone(calls), func(call leaseCall) bool { return call.action != "claim" || !call.ok }))
	if !linearizable(calls) || won < 2 {
		for _, call := range calls {
			t.Logf("%+v", call)
		}
		t.Error("no order of these calls explains their results, or the task never changed hands")
	}
	t.Logf("%d calls, of which %d won the task", len(calls), won)
}

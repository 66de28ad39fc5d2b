package testscript

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"taskboard/cmd/api"
)

// Clocks are whole hours and the lease is not, so the seconds that a process lives decide nothing.
const (
	linearLease = "90m"
	// linearLife is after how many hours that lease has run out.
	linearLife = 2
)

// leaseCall is one process's dealing with the contested task.
type leaseCall struct {
	action, actor string
	hour          int
	// token is the one that a claim won, or that a release presented.
	token string
	ok    bool
	// holder is whom `show` named.
	holder     string
	start, end int64
	// endangered is, for a claim, from when on some process whose clock is past its lease may have seen it.
	endangered int64
}

// leaseModel's state is the claim that stands, or the zero leaseCall. Any
// process expires a lease that has run out by its own clock, at any point of its life.
func leaseModel() porcupine.Model {
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{leaseCall{}} },
		Step: func(state, input, _ any) (next []any) {
			held, call := state.(leaseCall), input.(leaseCall)
			possible := []leaseCall{held}
			switch {
			case held.ok && call.hour >= held.hour+linearLife && call.action != "show":
				possible = []leaseCall{{}}
			case held.ok && call.end >= held.endangered:
				possible = append(possible, leaseCall{})
			}
			for _, held := range possible {
				switch {
				case call.action == "show" && call.holder == held.actor:
					next = append(next, held)
				case call.action == "claim" && call.ok && !held.ok:
					next = append(next, call)
				case call.action == "release" && call.ok && held.ok && call.token == held.token:
					next = append(next, leaseCall{})
				case call.action == "claim" && !call.ok && held.ok, call.action == "release" && !call.ok && call.token != held.token:
					next = append(next, held)
				}
			}
			return next
		},
	}
	return model.ToModel()
}

func linearizable(calls []leaseCall) bool {
	history := make([]porcupine.Operation, len(calls))
	for i, call := range calls {
		call.endangered = math.MaxInt64
		for _, other := range calls {
			if other.hour >= call.hour+linearLife && other.end > call.start {
				call.endangered = min(call.endangered, other.start)
			}
		}
		history[i] = porcupine.Operation{Input: call, Call: call.start, Return: call.end}
	}
	return porcupine.CheckOperations(leaseModel(), history)
}

// perform runs the call as a process, and fills in how it went. order stamps its start and end.
func (call leaseCall) perform(w world, order *atomic.Int64) leaseCall {
	argv := []string{"taskboard", call.action, "prize", "--json", "--as", call.actor}
	switch call.action {
	case "claim":
		argv = append(argv, "--lease", linearLease)
	case "release":
		argv = append(argv, "--token", call.token)
	}
	call.start = order.Add(1)
	r := w.clockAt(time.Date(2027, 1, 1, call.hour, 0, 0, 0, time.UTC)).run(argv...)
	call.end, call.ok = order.Add(1), r.code == 0
	var shown api.Task
	if err := json.Unmarshal([]byte(r.stdout), &shown); err != nil || r.code != 0 && r.code != 3 {
		w.Errorf("%q: exit code %d\n%s", argv, r.code, r.stderr)
	}
	if shown.Claim != nil && call.action == "claim" {
		call.token = shown.Claim.Token
	} else if shown.Claim != nil {
		call.holder = shown.Claim.Holder
	}
	return call
}

func TestClaimsAreLinearizable(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	w.with("TASKBOARD_NOW=2026-12-01T00:00:00Z").must("taskboard", "create", "Contested", "--id", "prize")
	var order atomic.Int64
	var workers sync.WaitGroup
	histories := make([][]leaseCall, 8)
	for i := range histories {
		workers.Go(func() {
			random, token, holds := rand.New(rand.NewPCG(1, uint64(i))), "k-none", false
			for range 25 {
				// Pairs of workers share a name. Time passes as calls are made, and clocks differ by up to an hour.
				call := leaseCall{action: "claim", actor: fmt.Sprint("agent", i/2), hour: int(order.Load()+random.Int64N(40)) / 40}
				if dice := random.IntN(6); dice == 0 {
					call.action = "show"
				} else if dice == 1 || holds && dice < 4 {
					call.action, call.token = "release", token
				}
				call = call.perform(w, &order)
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
	won := map[string]int{}
	for _, call := range calls {
		if call.ok {
			won[call.action]++
		}
	}
	if !linearizable(calls) || won["claim"] < 2 {
		for _, call := range calls {
			t.Logf("%+v", call)
		}
		t.Error("no order of these calls explains their results, or the task never changed hands")
	}
	t.Logf("%d calls; these succeeded: %v", len(calls), won)
}

func TestTheLeaseModelRefusesWrongHistories(t *testing.T) {
	first := leaseCall{action: "claim", actor: "a", token: "k1", ok: true, start: 1, end: 2}
	for name, second := range map[string]leaseCall{
		"two winners":           {action: "claim", actor: "a", token: "k2", ok: true, hour: linearLife - 1},
		"a lease that outlasts": {action: "claim", actor: "b", hour: linearLife},
		"a stranger's release":  {action: "release", actor: "a", token: "k2", ok: true},
		"a refused holder":      {action: "release", actor: "a", token: "k1"},
		"a lost claim":          {action: "show", ok: true},
	} {
		second.start, second.end = 3, 4
		if linearizable([]leaseCall{first, second}) {
			t.Errorf("it accepts %s", name)
		}
	}
}

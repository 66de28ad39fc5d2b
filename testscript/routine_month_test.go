package testscript

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

var routineSeed = flag.Uint64("routine-seed", 1, "the seed of TestAMonthOfMorningTrades")

// The approval is asked for when the exchange opens. It outlasts the next morning, so two days' requests can be open at once.
const routinePlan = `---
id: morning
title: Morning trade
type: plan
status: todo
when: {kind: cron, value: "0 7 * * 1-5", tz: America/New_York}
steps:
  - {id: news, title: Fetch the news, assignee: "@crawler"}
  - {id: advice, title: Propose one trade, assignee: "@analyst"}
  - {id: allow, title: Allow the trade, type: approval, then: "@trader", expires: 30h, onlyWhenMarketOpen: true, market: NYSE}
---
Trade only what was allowed.
`

// routineAgents pass on what they are told, so an order names the day of its news and the run that advised it.
func routineAgents() map[string]string {
	return map[string]string{
		"crawler": `echo "NEWS-$DAY"`,
		"analyst": `test -z "$OUTAGE" && echo "ADVICE-$(grep -o 'NEWS-[0-9]*' | sort -u | tr -d '\n')-$TASKBOARD_RUN."`,
		"trader":  `echo $TASKBOARD_TASK $DAY $HOUR $(grep -o 'ADVICE-[^.]*' | sort -u) >> "$ORDERS"`,
	}
}

// The month is November 2027. It begins on a Monday, the clocks change on the 7th, and the exchange is closed on the 25th.
const (
	routineDays    = 30
	routineHoliday = 25
)

func routineWeekday(day int) bool { return (day-1)%7 < 5 }

// dayFate is what becomes of one morning's work.
type dayFate string

const (
	dayApproved           dayFate = ""
	dayRejected           dayFate = "rejected"
	dayApprovedLate       dayFate = "approved on the next day"
	dayApprovedAfterClose dayFate = "approved when the exchange has closed"
	dayForgotten          dayFate = "left open until it expires"
	dayFailed             dayFate = "failed, and reopened on the next day"
)

// routineDay is what is to happen on one day, and what the person saw of it.
type routineDay struct {
	fate dayFate
	// A scanner dies at these steps in the morning and at the trade, and a sync at the third.
	killPlan, killTrade, killSync string

	copy task.ID
	// advice is what the person read when approving.
	advice string
}

type routine struct {
	*testing.T
	random *rand.Rand
	clones []world
	zone   *time.Location
	days   [routineDays + 1]routineDay
	today  int
	// desk is the clone at which the person is.
	desk int
	now  time.Time
}

// TestAMonthOfMorningTrades has two clones race for one routine: fetch the news, analyse it, ask a person, trade.
func TestAMonthOfMorningTrades(t *testing.T) {
	t.Parallel()
	zone, err := time.LoadLocation("America/New_York")
	noError(t, err)
	r := &routine{T: t, random: rand.New(rand.NewPCG(*routineSeed, 0)), clones: newClones(t, 2), zone: zone}
	r.draw()
	r.clones[0].must("git", "config", "--global", "maintenance.auto", "false")
	r.clones[0].must("git", "config", "--global", "receive.autoGC", "false")
	r.setClock(6)
	for i := range r.clones {
		for name, script := range routineAgents() {
			r.at(i).must("taskboard", "agent", "add", name, "--", "sh", "-c", script)
		}
	}
	r.clones[0].write("../morning.md", routinePlan)
	r.at(0).must("taskboard", "create", "--file", "../morning.md")
	r.sync(0, 1, 0, 1)

	for r.today = 1; r.today <= routineDays; r.today++ {
		r.live(&r.days[r.today])
	}
	r.today = routineDays
	r.setClock(18)
	r.sync(0, 1, 0)
	r.expectOrders()
	r.expectBoard()
}

// draw gives the days their fates. What lingers comes once a week, since three open copies would skip a morning.
func (r *routine) draw() {
	lingering := []dayFate{dayApprovedLate, dayForgotten, dayFailed}
	for week, i := range r.random.Perm(len(lingering)) {
		r.days[1+7*week+r.random.IntN(4)].fate = lingering[i]
	}
	r.days[22+r.random.IntN(2)].fate = dayApprovedAfterClose
	var plain []*routineDay
	for _, i := range r.random.Perm(routineDays) {
		if day := i + 1; routineWeekday(day) && day != routineHoliday && r.days[day].fate == dayApproved {
			plain = append(plain, &r.days[day])
		}
	}
	plain[0].fate, plain = dayRejected, plain[1:]
	for i, step := range []string{"arbiter.won", "writeback.queued", "land.index-replaced", "land.ref-moved", "dispatch.claimed", "dispatch.exited"} {
		plain[i].killPlan = step
	}
	// A trade that is killed at arbiter.won would wait for its lease, which runs out by the real clock.
	for i, step := range []string{"dispatch.claiming", "dispatch.claimed", "dispatch.exited", "dispatch.ended"} {
		plain[i].killTrade = step
	}
	plain[4].killSync, plain[5].killSync = "sync.fetched", "sync.landed"
}

func (r *routine) setClock(hour int) {
	r.now = time.Date(2027, time.November, r.today, hour, 0, 0, 0, r.zone)
}

// at gives a clone as it is now. Each command is a little later than the last.
func (r *routine) at(clone int) world {
	r.now = r.now.Add(10 * time.Second)
	w := r.clones[clone].clockAt(r.now).with(fmt.Sprint("DAY=", r.today), fmt.Sprint("HOUR=", r.now.Hour()), "ORDERS="+r.clones[0].path("../orders"))
	if r.days[r.today].fate == dayFailed {
		return w.with("OUTAGE=1")
	}
	return w
}

func (r *routine) sync(clones ...int) {
	r.Helper()
	for _, clone := range clones {
		r.at(clone).must("taskboard", "sync")
	}
}

func (r *routine) scanBoth() {
	r.Helper()
	var scanners sync.WaitGroup
	for i := range r.clones {
		w := r.at(i)
		scanners.Go(func() {
			if scan := w.run("taskboard", "scan", "--drain"); scan.code != 0 {
				r.Errorf("day %d: a scan exits with %d\n%s", r.today, scan.code, scan.stderr)
			}
		})
	}
	scanners.Wait()
}

// kill has a command die at a step, unless that is "".
func (r *routine) kill(clone int, step string, args ...string) {
	r.Helper()
	if step == "" {
		return
	}
	w := r.at(clone)
	if ended := w.with("TASKBOARD_KILL_AT=" + step).run(append([]string{"taskboard"}, args...)...); !wasKilled(ended) {
		r.Fatalf("day %d: %q did not reach %s\n%s%s", r.today, args, step, ended.stdout, ended.stderr)
	}
	w.awaitNoRun()
}

func (r *routine) live(day *routineDay) {
	r.setClock(7)
	if day.fate != dayApproved || day.killPlan != "" {
		r.race(day)
		return
	}
	// On a quiet day only the person's clone is switched on.
	r.scan()
	if routineWeekday(r.today) {
		r.findCopy()
		r.setClock(10)
		r.attend()
		r.scan()
	}
}

// race is a day on which both clones scan at once, and the person may move to the other.
func (r *routine) race(day *routineDay) {
	r.sync(r.desk, 1-r.desk)
	r.desk = r.random.IntN(2)
	desk, other, victim := r.desk, 1-r.desk, r.random.IntN(2)
	r.kill(victim, day.killPlan, "scan", "--drain")
	r.scanBoth()
	r.sync(other, desk)
	r.findCopy()

	r.setClock(10)
	r.attend()
	if day.fate == dayApprovedAfterClose {
		r.setClock(17)
		r.attend()
	}
	r.sync(desk)
	r.kill(other, day.killSync, "sync")
	r.sync(other)
	r.kill(victim, day.killTrade, "scan", "--drain")
	r.scanBoth()
	r.sync(other, desk)
	if day.killTrade != "" {
		r.attend()
	}
}

func (r *routine) scan() { r.at(r.desk).must("taskboard", "scan", "--drain") }

// findCopy expects one copy of the plan that was not there yesterday.
func (r *routine) findCopy() {
	clone := r.desk
	copies := slices.DeleteFunc(ask[api.Shown](r.at(clone), "show", "morning").Children, func(c api.Row) bool { return r.dayOf(c.ID) > 0 })
	if len(copies) != 1 {
		r.Fatalf("day %d (%+v) has %d copies: %+v\n%s", r.today, r.days[r.today], len(copies), copies, r.at(clone).must("taskboard", "inbox"))
	}
	r.days[r.today].copy = copies[0].ID
}

func (r *routine) dayOf(copy task.ID) int {
	return slices.IndexFunc(r.days[:], func(d routineDay) bool { return d.copy != "" && d.copy == copy })
}

// attend goes through the inbox as the person does, and scans whenever that has restarted a task.
func (r *routine) attend() {
	desk, reopened := r.desk, false
	for _, entry := range ask[api.List[api.Entry]](r.at(desk), "inbox").Tasks {
		id, day := string(entry.ID), r.dayOf(entry.Parent)
		stopped := entry.Kind == task.NeedsFix || entry.Kind == task.NeedsRerun
		switch {
		case entry.Kind == task.NeedsApproval && day > 0:
			r.decide(desk, entry, day)
		case !stopped || day == r.today && r.days[day].fate == dayFailed:
		case strings.Contains(r.clones[0].read("../orders"), id+" "):
			// The broker has the order, though its run was cut short.
			r.at(desk).must("taskboard", "done", id, "--force", "-m", "The broker has it.")
		default:
			r.at(desk).must("taskboard", "reopen", id)
			reopened = true
		}
	}
	if reopened {
		r.scan()
		r.attend()
	}
}

func (r *routine) decide(desk int, entry api.Entry, day int) {
	id := string(entry.ID)
	switch fate := r.days[day].fate; {
	case fate == dayForgotten, fate == dayApprovedLate && day == r.today, fate == dayApprovedAfterClose && r.now.Hour() < 16:
	case fate == dayRejected:
		r.at(desk).must("taskboard", "reject", id, "-m", "Not today")
	default:
		shown := r.at(desk).must("taskboard", "show", id)
		advice := slices.Compact(regexp.MustCompile(`ADVICE-[^.]*`).FindAllString(shown, -1))
		if len(advice) != 1 || !strings.HasPrefix(advice[0], fmt.Sprintf("ADVICE-NEWS-%d-", day)) || r.days[day].advice != "" {
			r.Fatalf("on day %d the request of day %d (%+v) is\n%s", r.today, day, r.days[day], shown)
		}
		r.at(desk).must("taskboard", "approve", id, "--if-version", entry.Version)
		r.days[day].advice = advice[0]
	}
}

// expectOrders holds the broker's book to the person's decisions: one order for each, while the exchange was open.
func (r *routine) expectOrders() {
	var want, got []string
	for day, d := range r.days {
		if day == 0 || !routineWeekday(day) || d.fate == dayRejected || d.fate == dayForgotten {
			continue
		}
		if d.fate != dayApproved || day == routineHoliday {
			day++
		}
		want = append(want, fmt.Sprintf("%d 10 %s\n", day, d.advice))
	}
	for line := range strings.Lines(r.clones[0].read("../orders")) {
		_, order, _ := strings.Cut(line, " ")
		got = append(got, order)
	}
	slices.Sort(want)
	slices.Sort(got)
	if len(want) != 20 || !slices.Equal(got, want) {
		r.Errorf("the orders, by day, hour and advice, are\n%s\nand not\n%s", strings.Join(got, ""), strings.Join(want, ""))
	}
}

// expectBoard wants each morning's steps once, and ended, in both clones and in git alone.
func (r *routine) expectBoard() {
	w := r.at(0)
	children := map[task.ID][]string{}
	all := w.allRows()
	status := map[task.ID]task.Status{}
	for _, row := range all {
		children[row.Parent], status[row.ID] = append(children[row.Parent], row.Title+": "+string(row.Status)), row.Status
	}
	for day, d := range r.days {
		if d.copy == "" {
			continue
		}
		end := task.Done
		if d.fate == dayRejected || d.fate == dayForgotten {
			end = task.Canceled
		}
		steps := slices.Sorted(slices.Values(children[d.copy]))
		if status[d.copy] != end || !slices.Equal(steps, []string{"Allow the trade: " + string(end), "Fetch the news: done", "Propose one trade: done"}) {
			r.Errorf("day %d (%+v) is %s, with the steps %q", day, d, status[d.copy], steps)
		}
	}
	// The plan, a copy and three steps for each of 22 mornings, and 20 trades.
	if len(all) != 1+22*4+20 {
		r.Errorf("there are %d tasks", len(all))
	}
	if whole, own := ask[api.Runs](w, "runs").Totals.Runs, ask[api.Runs](w, "runs", "morning").Totals.Runs; own != whole || own < 22*2+20 {
		r.Errorf("the plan has %d of %d runs", own, whole)
	}
	if here, there := w.must("git", "rev-parse", "HEAD"), r.at(1).must("git", "rev-parse", "HEAD"); here != there {
		r.Errorf("the clones are at %s and %s", here, there)
	}
	r.at(1).expectSound()
	w.expectSound()
	w.expectSameAfterRebuild()
}

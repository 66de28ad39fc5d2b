package cli

import (
	"cmp"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/market"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// mostTimes is the longest preview.
const mostTimes = 10000

func nextCommand() command {
	return command{
		name: "next", args: "[ID]", most: 1,
		summary:  "Preview a task's schedule, or any schedule",
		about:    "Times are given in the schedule's zone. Without an ID no board is needed.",
		examples: []string{"next t-8f3a", `next --cron "30 9 * * 1-5" --tz America/New_York --market NYSE -n 10`},
		flags: append(whenFlags(), text("market", "leave out times at which this `MARKET` is closed"),
			text("from", "start after this `TIME` (default: now)"), count("n", 5, "show `N` times")),
		run: next,
	}
}

func next(c *call) error {
	w, err := c.when()
	ofTask, ofFlags := c.NArg() == 1, w.Kind != "" || w.TZ != ""
	switch {
	case err != nil:
		return err
	case ofTask == ofFlags:
		return task.Invalid("give a task's ID, or one of --cron, --every and --at with --tz")
	case c.Uint("n") == 0 || c.Uint("n") > mostTimes:
		return task.Invalid("-n must be from 1 to %d", mostTimes)
	}

	t, facts := task.Task{Spec: task.Spec{When: w}}, task.Facts{Now: c.process.Clock()}
	if ofTask {
		err = c.read(func(v api.View) (err error) {
			facts = v.Facts
			t, err = v.Get(c.arg(0))
			return err
		})
		if err != nil {
			return err
		}
	} else if _, unknown := (market.Set{}).Get(c.String("market")); unknown != nil && c.IsSet("market") {
		// It may be a market of the policy's own.
		_ = c.read(func(v api.View) error { facts.Markets = v.Facts.Markets; return nil })
	}
	if c.IsSet("market") {
		t.Market, t.OnlyWhenMarketOpen = c.String("market"), true
		if _, err := facts.Markets.Get(t.Market); err != nil {
			return task.Invalid("%v", err)
		}
	}
	if t.When.IsZero() {
		return c.times(nil, time.UTC, "it has no schedule")
	}

	s, err := schedule.Parse(t.When, t.Created)
	if err != nil {
		return task.Invalid("%v", err)
	}
	from := facts.Now
	if c.IsSet("from") {
		from, err = schedule.ParseTime(c.String("from"), s.Zone())
		if err != nil {
			return task.Invalid("--from: %v", err)
		}
		t.Marks = task.Marks{}
	}
	none := cmp.Or(append(task.Warnings(t, facts), "it has no occurrence after that time")...)
	return c.times(t.Upcoming(facts, from, int(c.Uint("n"))), s.Zone(), none)
}

func (c *call) times(times []time.Time, zone *time.Location, none string) error {
	local := make([]time.Time, len(times))
	for i, t := range times {
		local[i] = t.In(zone)
	}
	c.shown(len(times), len(times), none)
	return c.result(map[string]any{"times": local}, func() {
		for _, t := range local {
			c.printf("%s  %s", t.Format(time.RFC3339), t.Format("Mon MST"))
		}
	})
}

func (c *call) read(read func(api.View) error) error {
	b, err := c.reader()
	if err != nil {
		return err
	}
	return b.Read(c.ctx, read)
}

package api

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"taskboard/scan"
	"taskboard/scan/agent"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// mostUnderWay bounds the claims and the landings that Now lists.
const mostUnderWay = 50

// Now is what goes on at one moment, and what has happened lately.
type Now struct {
	At time.Time `json:"at"`
	// Paused says why this clone starts nothing, if it is paused as a whole.
	Paused string `json:"paused,omitzero"`
	// Running has this clone's runs, oldest first, and Claimed what people, other programs and other clones hold.
	Running []LiveRun     `json:"running"`
	Claimed List[Row]     `json:"claimed"`
	Landing List[Landing] `json:"landing"`
	Agents  []AgentNow    `json:"agents"`
	// Today adds up the receipts of the runs that began in the policy's day.
	Today  task.Total `json:"today"`
	Digest Digest     `json:"digest"`
}

// LiveRun is a run that is under way. Its usage is what its program has reported so far.
type LiveRun struct {
	task.Run
	Title string `json:"title"`
}

// Landing is a task whose work waits to land.
type Landing struct {
	Row
	Repo string `json:"repo"`
	Why  string `json:"why"`
}

// AgentNow is one of this clone's agents at one moment.
type AgentNow struct {
	Name string `json:"name"`
	Pool string `json:"pool,omitzero"`
	scan.Standing
	// Resumable says that it has a pause or a rest of its own, which a pause of the clone hides in State.
	Resumable bool          `json:"resumable"`
	Running   int           `json:"running"`
	Today     task.Total    `json:"today"`
	Budget    config.Budget `json:"budget"`
}

// Now says who runs what, who is held back, what waits to land and what has happened lately.
func (b *Board) Now(ctx context.Context, f DigestFilter) (Now, error) {
	return query(ctx, b, func(v View) (Now, error) {
		now, err := v.Present(ctx)
		if err != nil {
			return Now{}, err
		}
		now.Digest, err = v.digest(ctx, f)
		return now, err
	})
}

// Present is Now without its digest.
func (v View) Present(ctx context.Context) (Now, error) {
	now := Now{At: v.Facts.Now}
	local, err := v.board.clone.Local()
	if err != nil {
		return Now{}, err
	}
	now.Running, err = v.liveRuns(local)
	if err != nil {
		return Now{}, err
	}
	now.Claimed, err = v.claimedBeside(now.Running)
	if err != nil {
		return Now{}, err
	}
	now.Landing, err = v.landings(ctx)
	if err != nil {
		return Now{}, err
	}
	err = v.addAgents(ctx, &now, local)
	return now, err
}

func (v View) liveRuns(local config.Local) ([]LiveRun, error) {
	runs, err := v.LiveRuns()
	live := []LiveRun{}
	for _, run := range runs {
		t, err := v.Find(run.Task)
		if err != nil {
			return nil, err
		}
		// A plain command reports nothing.
		if local.Agents[run.Agent].Output != "" {
			run.Usage = agent.UsageSoFar(v.board.clone.RunLog(run.ID))
		}
		live = append(live, LiveRun{run, cmp.Or(t.Title, string(run.Task))})
	}
	return live, err
}

func (v View) claimedBeside(live []LiveRun) (List[Row], error) {
	held, err := v.Claimed()
	var rows []store.Row
	for _, t := range held {
		if !slices.ContainsFunc(live, func(run LiveRun) bool { return run.ID == t.Marks.Run }) {
			rows = append(rows, store.RowOf(t))
		}
	}
	return listOf(Page(rows, mostUnderWay, 0), len(rows)), err
}

func (v View) landings(ctx context.Context) (List[Landing], error) {
	waiting, err := v.Unlanded()
	list := List[Landing]{[]Landing{}, len(waiting)}
	for _, t := range Page(waiting, mostUnderWay, 0) {
		verdict, err := v.Why(ctx, t)
		if err != nil {
			return list, err
		}
		list.Tasks = append(list.Tasks, Landing{Row(store.RowOf(t)), t.WorkIn, verdict.Why})
	}
	return list, err
}

func (v View) addAgents(ctx context.Context, now *Now, local config.Local) error {
	states, err := v.board.clone.States()
	if err != nil {
		return err
	}
	standings, err := scan.Standings(ctx, v.board.clone, v.View)
	if err != nil {
		return err
	}
	var today store.RunFilter
	today.Since, today.Before = v.dayOf(v.Facts.Now.In(v.Policy.Zone))
	spent, _, err := v.totalsByAgent(ctx, today)
	if err != nil {
		return err
	}
	now.Paused, now.Today, now.Agents = states.Paused, spent.Total, []AgentNow{}
	for _, name := range slices.Sorted(maps.Keys(local.Agents)) {
		a := AgentNow{
			Name: name, Pool: local.Agents[name].Pool, Standing: standings[name], Budget: local.Agents[name].Budget(),
			Resumable: states.Agents[name].Wait(name, v.Facts.Now) != nil, Today: spent.ByAgent[name],
		}
		for _, run := range now.Running {
			if run.Agent == name {
				a.Running++
			}
		}
		now.Agents = append(now.Agents, a)
	}
	return nil
}

// dayOf gives the start of a date's day in the policy's zone, and that of the next.
func (v View) dayOf(date time.Time) (start, end time.Time) {
	wall := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, time.UTC)
	return schedule.Instant(wall, v.Policy.Zone), schedule.Instant(wall.AddDate(0, 0, 1), v.Policy.Zone)
}

package gitsync

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"taskboard/store"
	"taskboard/store/task"
)

// message writes a commit's message. Users' text stands only in the subject
// and in a quoted line, on one line each, so it can never read as a trailer.
func message(entries []store.Entry) string {
	first := entries[0]
	var ids []task.ID
	seen, acted := map[task.ID]bool{}, map[task.ID]bool{}
	for _, e := range entries {
		if e.Action == first.Action {
			acted[e.Task] = true
		}
		if !seen[e.Task] {
			ids, seen[e.Task] = append(ids, e.Task), true
		}
	}
	var b strings.Builder
	if len(acted) > 1 {
		fmt.Fprintf(&b, "%s %d tasks\n\n", first.Action, len(acted))
	} else {
		fmt.Fprintf(&b, "%s %s: %s\n\n", first.Action, first.Task, task.OneLine(first.Title, 120))
	}
	if first.Run != nil && first.Run.Detail != "" {
		fmt.Fprintf(&b, "> %s\n\n", task.OneLine(first.Run.Detail, 500))
	}
	trailer := func(key string, value any) { fmt.Fprintf(&b, "%s: %v\n", key, value) }
	for _, id := range ids {
		trailer("Task", id)
	}
	trailer("Action", first.Action)

	run := first.Run
	if run == nil {
		return b.String()
	}
	trailer("Run", run.ID)
	trailer("Outcome", run.Outcome)
	trailer("Agent", task.OneLine(run.Agent, 120))
	trailer("Clone", run.Clone)
	trailer("Occurrence", run.Occurrence)
	trailer("Started", run.Started.Format(time.RFC3339))
	if !run.Ended.IsZero() {
		trailer("Ended", run.Ended.Format(time.RFC3339))
	}
	for _, count := range counts(run) {
		if *count.value != nil {
			trailer(count.key, **count.value)
		}
	}
	if run.CostUSD != nil {
		trailer(usagePrefix(run)+"Cost-USD", strconv.FormatFloat(*run.CostUSD, 'f', -1, 64))
	}
	return b.String()
}

type count struct {
	key   string
	value **int64
}

func counts(run *task.Run) []count {
	return []count{{"Steps", &run.Steps}, {usagePrefix(run) + "Tokens-In", &run.TokensIn}, {usagePrefix(run) + "Tokens-Out", &run.TokensOut}}
}

// estimatedPrefix gives estimates keys of their own, so that no reader takes one for a measurement.
const estimatedPrefix = "Estimated-"

func usagePrefix(run *task.Run) string {
	if run.Estimated {
		return estimatedPrefix
	}
	return ""
}

// trailers holds the values of each key in a message's last paragraph.
type trailers map[string][]string

func trailersOf(message string) trailers {
	t := trailers{}
	message = strings.TrimSpace(message)
	if i := strings.LastIndex(message, "\n\n"); i >= 0 {
		for line := range strings.Lines(message[i:]) {
			if key, value, ok := strings.Cut(strings.TrimSpace(line), ": "); ok {
				t[key] = append(t[key], value)
			}
		}
	}
	return t
}

func (t trailers) get(key string) string {
	if len(t[key]) == 0 {
		return ""
	}
	return t[key][0]
}

// action is "edit" for a commit that the board did not make.
func (t trailers) action() task.Action { return task.Action(cmp.Or(t.get("Action"), "edit")) }

// receipt reads back the run that message wrote, if the text that these trailers end has one.
func (t trailers) receipt(text string) (run task.Run, ok bool) {
	if t["Outcome"] == nil {
		return run, false
	}
	run = task.Run{
		ID: task.RunID(t.get("Run")), Task: task.ID(t.get("Task")), Agent: t.get("Agent"), Clone: t.get("Clone"),
		Occurrence: t.get("Occurrence"), Outcome: task.Outcome(t.get("Outcome")),
	}
	run.Started, _ = time.Parse(time.RFC3339, t.get("Started"))
	run.Ended, _ = time.Parse(time.RFC3339, t.get("Ended"))
	if _, quoted, found := strings.Cut(text, "\n\n> "); found {
		run.Detail, _, _ = strings.Cut(quoted, "\n")
	}
	run.Estimated = t.get(estimatedPrefix+"Tokens-In") != ""
	for _, count := range counts(&run) {
		if n, err := strconv.ParseInt(t.get(count.key), 10, 64); err == nil {
			*count.value = &n
		}
	}
	if cost, err := strconv.ParseFloat(t.get(usagePrefix(&run)+"Cost-USD"), 64); err == nil && cost >= 0 && cost < 1e12 {
		run.CostUSD = &cost
	}
	return run, run.ID.Valid() && run.Task != "" && run.Outcome != "" && !run.Started.IsZero()
}

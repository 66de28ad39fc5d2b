package cli

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store/schedule"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

func flagName(f taskfile.Field) string {
	return cmp.Or(f.Flag, strings.ReplaceAll(string(f.Key), "_", "-"))
}

// keyFlags are the flags that each set one key.
func keyFlags() []cli.Flag {
	var flags []cli.Flag
	for _, f := range taskfile.Fields() {
		switch f.Shape {
		case taskfile.Schedule:
			flags = append(flags, whenFlags()...)
		case taskfile.Switch:
			flags = append(flags, toggle(flagName(f), f.Usage))
		case taskfile.List:
			flags = append(flags, texts(flagName(f), f.Usage))
		default:
			flags = append(flags, text(flagName(f), f.Usage))
		}
	}
	return flags
}

func whenFlags() []cli.Flag {
	return []cli.Flag{
		text("at", "run once, at this `TIME`"),
		text("every", "run at this `INTERVAL`: 30s, 30m, 2h, 1d, 1w"),
		text("cron", "run by this cron `LINE` of five fields"),
		text("tz", "the schedule's time `ZONE`, such as Europe/Berlin"),
	}
}

func editFlags() []cli.Flag {
	return append(keyFlags(),
		text("body-file", "read the body from `FILE`; - is stdin"),
		text("status", "its `STATUS`: backlog, todo, in_progress, in_review, blocked, done or canceled"),
		message("the `TEXT` of a comment, the reason for blocked, or the result for done"),
		text("blocked-reason", "the same as --status blocked -m `WHY`"),
	)
}

func editSections() []section {
	return []section{
		{"Code work and runs", []string{"work-in", "max-attempts", "timeout", "verify", "require-approval"}},
		{"Schedule", []string{"at", "every", "cron", "tz", "catch-up", "market", "only-when-market-open", "created"}},
		{"Approvals and deadlines", []string{"then", "then-when-market-open", "expires", "expires-after"}},
		{"Plans, templates and tool jobs", []string{"file", "steps", "parent", "from", "input", "key", "tool-name", "job-type"}},
	}
}

// keyOf gives the key that a flag sets, or "".
func keyOf(flag string) task.Key {
	if flag == "label" {
		return "labels"
	}
	key, _ := taskfile.KeyOf(flag)
	return key
}

func (c *call) when() (w schedule.When, err error) {
	w.TZ = c.String("tz")
	for _, kind := range []schedule.Kind{schedule.At, schedule.Every, schedule.Cron} {
		if !c.IsSet(string(kind)) {
			continue
		}
		if w.Kind != "" {
			return w, task.Invalid("--%s and --%s are two schedules; give one", w.Kind, kind)
		}
		w.Kind, w.Value = kind, c.String(string(kind))
	}
	return w, nil
}

// edit reads the flags of create and update.
func (c *call) edit() (e api.Edit, err error) {
	e = api.Edit{Set: map[task.Key]string{}, Status: c.String("status")}
	for _, f := range taskfile.Fields() {
		name := flagName(f)
		if !c.IsSet(name) {
			continue
		}
		switch f.Shape {
		case taskfile.Switch:
			e.Set[f.Key] = strconv.FormatBool(c.Bool(name))
		case taskfile.List:
			e.Set[f.Key] = strings.Join(c.StringSlice(name), ",")
		default:
			e.Set[f.Key] = c.String(name)
		}
	}
	if c.IsSet("body-file") {
		e.Set["body"] = c.input.body
	}
	if c.IsSet("input") {
		e.Set["input"] = c.input.data
	}
	e.When, err = c.when()
	if err == nil {
		e.Request, err = c.event()
	}
	if c.IsSet("blocked-reason") {
		e.Status, e.Message = cmp.Or(e.Status, string(task.Blocked)), c.String("blocked-reason")
	}
	return e, err
}

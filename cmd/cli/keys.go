package cli

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/store/board"
	"taskboard/store/schedule"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// keyFlags are the flags that each set the key of the same name.
func keyFlags() []cli.Flag {
	return []cli.Flag{
		text("title", "the `TITLE`, on one line"),
		text("body", "the `TEXT` that says what to do"),
		text("acceptance", "the `CRITERIA` that a result must meet"),
		text("type", "`TYPE`: work, approval, human_input or tool_job"),
		text("priority", "1 (low) to 5 (high), as `N`; the default is 3"),
		text("assignee", "`WHO` does it: @NAME, @new:NAME, @new or @human"),
		texts("blocked-by", "the tasks that must be done first, by `ID`"),
		texts("label", "a `LABEL`"),
		text("parent", "the `ID` of the task that it is part of"),
		toggle("require-approval", "a person reviews the result"),
		toggle("only-when-market-open", "skip occurrences while the market is closed"),
		text("market", "the `MARKET` for that: NYSE, XETRA, LSE or one from the policy"),
		toggle("catch-up", "make up the latest missed occurrence (the default); --catch-up=false does not"),
		text("timeout", "stop a run after this `DURATION` (default: 30m)"),
		text("verify", "the `TOOL` that checks the result"),
		text("then", "for an approval: the `@AGENT` that acts once it is approved"),
		text("expires", "cancel it at this `TIME`, or after a duration such as 2h"),
		text("tool-name", "for a tool job: the `TOOL` to poll"),
		text("job-type", "for a tool job: a `WORD` that the tool is given"),
		text("created", "the `TIME` from which the schedule counts (default: now)"),
	}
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
	return append(append(keyFlags(), whenFlags()...),
		text("body-file", "read the body from `FILE`; - is stdin"),
		text("status", "its `STATUS`: backlog, todo, in_progress, in_review, blocked, done or canceled"),
		message("the `TEXT` of a comment, the reason for blocked, or the result for done"),
		text("blocked-reason", "the same as --status blocked -m `WHY`"),
	)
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
func (c *call) edit() (e board.Edit, err error) {
	e = board.Edit{Set: map[task.Key]string{}, Status: c.String("status")}
	for _, flag := range keyFlags() {
		name := flag.Names()[0]
		if !c.IsSet(name) {
			continue
		}
		key := keyOf(name)
		switch flag.(type) {
		case *cli.BoolFlag:
			e.Set[key] = strconv.FormatBool(c.Bool(name))
		case repeated:
			e.Set[key] = strings.Join(c.StringSlice(name), ",")
		default:
			e.Set[key] = c.String(name)
		}
	}
	if c.IsSet("body-file") {
		e.Set["body"] = c.input.body
	}
	e.When, err = c.when()
	if err == nil {
		e.Event, err = c.event("")
	}
	if c.IsSet("blocked-reason") {
		e.Status, e.Event.Text = cmp.Or(e.Status, string(task.Blocked)), c.String("blocked-reason")
	}
	return e, err
}

package cli

import (
	"taskboard/cmd/api"
	"taskboard/gitsync"
)

func logCommand() command {
	return command{
		name: "log", group: groupLook, args: "[ID]", most: 1,
		summary:  "Show who changed what, newest first",
		about:    "These are git commits: the board's own and people's.",
		examples: []string{"log", "log t-8f3a --json"},
		flags:    pageFlags(),
		run: func(c *call) error {
			limit, offset := c.page()
			return c.history(c.arg(0), limit, offset)
		},
	}
}

func (c *call) history(ref string, limit, offset int) error {
	b, v, err := c.look()
	if err != nil {
		return err
	}
	var events []gitsync.Event
	var total int
	if ref == "" {
		events, total, err = b.History(c.ctx, v, min(limit, 1)*(offset+limit))
	} else {
		t, lookup := v.Get(ref)
		if lookup != nil {
			return lookup
		}
		events, err = b.HistoryOf(c.ctx, v, t)
		total = len(events)
	}
	if err != nil {
		return err
	}
	events = api.Page(events, limit, offset)
	return c.result(map[string]any{"commits": events, "total": total}, func() {
		var rows [][]string
		for _, e := range events {
			rows = append(rows, []string{e.Commit[:7], e.At.In(v.Policy.Zone).Format(minute), e.Author, e.Subject})
		}
		c.table([]string{"COMMIT", "TIME", "AUTHOR", "SUBJECT"}, rows)
		c.shown(len(rows), total, "no commits yet")
	})
}

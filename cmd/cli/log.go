package cli

import "taskboard/cmd/api"

func logCommand() command {
	return command{
		name: "log", args: "[ID]", most: 1,
		summary:  "Show who changed what, newest first",
		about:    "These are git commits: the board's own and people's.",
		examples: []string{"log", "log t-8f3a --json"},
		flags:    pageFlags(),
		run: func(c *call) error {
			return query(c, (*api.Board).Log, api.LogFilter{ID: c.arg(0), Paging: c.page()}, c.commits)
		},
	}
}

func (c *call) commits(log api.Log) {
	var rows [][]string
	for _, e := range log.Commits {
		rows = append(rows, []string{e.Commit[:7], stamp(e.At, log.Zone), e.Author, e.Subject})
	}
	c.table([]string{"COMMIT", "TIME", "AUTHOR", "SUBJECT"}, rows)
	c.shown(len(rows), log.Total, "no commits yet")
}

package cli

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func diffCommand() command {
	return command{
		name: "diff", args: "ID [FILE]", least: 1, most: 2,
		summary:  "Show a task's change to its repository",
		about:    "That is the work which waits for review or to land, or else the edits so far, or else the\ncommit that landed. Secrets are masked and control characters replaced.",
		examples: []string{"diff t-8f3a", "diff t-8f3a --stat"},
		flags:    []cli.Flag{toggle("stat", "only list the files, with their added and deleted lines")},
		run: func(c *call) error {
			plain := c.patch
			if c.Bool("stat") {
				plain = c.diffStat
			}
			return query(c, (*api.Board).Diff, api.DiffQuery{ID: c.arg(0), File: c.arg(1), Stat: c.Bool("stat")}, plain)
		},
	}
}

func (c *call) patch(d api.Diff) {
	coloured := c.coloured()
	for _, file := range d.Files {
		for line := range strings.Lines(file.Patch) {
			line = safe(strings.TrimSuffix(line, "\n"))
			if style := styleOfPatch(line); coloured && style != nil {
				line = style.Styled(line)
			}
			_, _ = c.out.WriteString(line + "\n")
		}
		if file.Cut {
			c.printf("[the rest of the change to %s is left out: it is too long]", file.Label("=>"))
		}
	}
	if len(d.Files) == 0 {
		c.note("%s has changed nothing in %s", d.ID, d.Repo)
	}
}

func styleOfPatch(line string) ansi.Style {
	switch {
	case strings.HasPrefix(line, "diff --git "):
		return ansi.Style{}.Bold()
	case strings.HasPrefix(line, "+"):
		return ansi.Style{}.ForegroundColor(ansi.Green)
	case strings.HasPrefix(line, "-"):
		return ansi.Style{}.ForegroundColor(ansi.Red)
	case strings.HasPrefix(line, "@@"):
		return ansi.Style{}.ForegroundColor(ansi.Cyan)
	}
	return nil
}

func (c *call) diffStat(d api.Diff) {
	for _, file := range d.Files {
		size := fmt.Sprintf("+%d -%d", file.Added, file.Deleted)
		if file.Binary {
			size = "binary"
		}
		c.printf("%-12s %s", size, file.Label("=>"))
	}
	c.printf("%-12s in all, for %s of %s (%s)", fmt.Sprintf("+%d -%d", d.Added, d.Deleted), d.Branch, d.Repo, d.State)
}

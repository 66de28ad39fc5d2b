package cli

import (
	"cmp"
	"fmt"
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

func showCommand() command {
	return command{
		name: "show", args: "ID", least: 1, most: 1,
		summary:  "Show a task with its children and comments",
		about:    "Every command takes an id, a unique prefix of one, or the file's name.",
		examples: []string{"show t-8f3a", "show research-nvda-8f3a2c91.md --json"},
		run: func(c *call) error {
			return query(c, (*api.Board).Show, api.Ref{ID: c.arg(0)}, c.detail)
		},
	}
}

func (c *call) detail(d api.Shown) {
	field := func(name string, value any) {
		if text := fmt.Sprint(value); text != "" {
			c.printf("%-16s %s", name, text)
		}
	}
	c.printf("%s  %s\n", d.ID, d.Title)
	field("status", d.Status)
	if d.Archived {
		field("archived", "its file was deleted")
	}
	field("reason", d.BlockedReason)
	field("quarantined", d.Quarantined)
	if d.Claim != nil {
		held := cmp.Or(d.Claim.Holder, "someone, by hand")
		if d.Claim.ExpiresAt != nil {
			held += " until " + stamp(*d.Claim.ExpiresAt, d.Zone)
		}
		field("held by", held)
	}
	for _, key := range d.Diff(task.Defaults()) {
		if key != "title" && key != "body" && key != "acceptance" && key != "input" {
			field(string(key), taskfile.Show(d.Spec, key))
		}
	}
	field("workdir", d.Workdir)
	field("work", d.Work.Commit)
	field("landed", d.Landed)
	field("blocks", strings.Trim(fmt.Sprint(d.Blocks), "[]"))
	field("file", d.Path)
	if d.Status == task.InReview {
		field("version", d.Version)
	}
	if d.Body != "" {
		c.printf("\n%s", d.Body)
	}
	if d.Input != "" {
		c.printf("\nInput:\n%s", indent(d.Input))
	}
	if d.Acceptance != "" {
		c.printf("\nAcceptance criteria:\n%s", indent(d.Acceptance))
	}
	c.children(d.ID, d.Family)
	for _, comment := range d.Comments {
		heading := "Typed into the file"
		if comment.Kind != task.KindNote {
			heading = fmt.Sprintf("%s, %s, %s", comment.Author, comment.Kind, stamp(comment.At, d.Zone))
		}
		c.printf("\n%s:\n%s", heading, indent(comment.Text))
	}
}

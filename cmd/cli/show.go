package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

func showCommand() command {
	return command{
		name: "show", group: groupLook, args: "ID", least: 1, most: 1,
		summary:  "Show a task with its comments",
		about:    "Every command takes an id, a unique prefix of one, or the file's name.",
		examples: []string{"show t-8f3a", "show research-nvda-8f3a2c91.md --json"},
		run: func(c *call) error {
			_, v, t, err := c.lookAt()
			if err != nil {
				return err
			}
			d, err := api.DetailOf(v.Reader, t)
			if err != nil {
				return err
			}
			return c.result(d, func() { c.detail(t, d, v.Policy.Zone) })
		},
	}
}

// minute is how tables and headings show a time.
const minute = "2006-01-02 15:04 MST"

func (c *call) detail(t task.Task, d api.Detail, zone *time.Location) {
	field := func(name string, value any) {
		if text := fmt.Sprint(value); text != "" {
			c.printf("%-16s %s", name, text)
		}
	}
	c.printf("%s  %s\n", t.ID, t.Title)
	field("status", d.Status)
	if d.Archived {
		field("archived", "its file was deleted")
	}
	field("reason", t.Reason)
	field("quarantined", t.Fault)
	if d.Claim != nil {
		held := cmp.Or(d.Claim.Holder, "someone, by hand")
		if d.Claim.ExpiresAt != nil {
			held += " until " + d.Claim.ExpiresAt.In(zone).Format(minute)
		}
		field("held by", held)
	}
	for _, key := range t.Diff(task.Defaults()) {
		if key != "title" && key != "body" && key != "acceptance" {
			field(string(key), taskfile.Show(t.Spec, key))
		}
	}
	field("blocks", strings.Trim(fmt.Sprint(d.Blocks), "[]"))
	field("file", t.Path)
	if d.Status == task.InReview {
		field("version", d.Version)
	}
	if t.Body != "" {
		c.printf("\n%s", t.Body)
	}
	if t.Acceptance != "" {
		c.printf("\nAcceptance criteria:\n%s", indent(t.Acceptance))
	}
	for _, comment := range d.Comments {
		heading := "Typed into the file"
		if comment.Kind != task.KindNote {
			heading = fmt.Sprintf("%s, %s, %s", comment.Author, comment.Kind, comment.At.In(zone).Format(minute))
		}
		c.printf("\n%s:\n%s", heading, indent(comment.Text))
	}
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

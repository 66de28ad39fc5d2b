package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func migrateCommand() command {
	return command{
		name: "migrate", args: "[--from FORMAT PATH]", most: 1,
		summary: "Import tasks from a checklist, another board or a scheduler",
		about: "With no --from it takes coordination/task_*.md, after a backup. A second run adds nothing.\n" +
			"Open work from another board rests in backlog until a person releases it, as --release does.",
		examples: []string{
			"migrate --dry-run", "migrate --from checklist tasks.md --assignee @new:claude --work-in shop --release",
			"migrate --from beads .beads/issues.jsonl --release", "migrate --from scheduler agents.json --tz Europe/Berlin",
		},
		flags: []cli.Flag{
			oneOf("from", "the `FORMAT`", api.MigrateFormats()...),
			text("assignee", "give every task to `WHO`, such as @new:claude"),
			text("work-in", "do every task in the repository `NAME`"),
			texts("label", "add `LABEL` to every task"),
			text("tz", "the `ZONE` of times that have none (default: the policy's)"),
			toggle("release", "set to todo the source's tasks that are held, also those of an earlier run; for people only"),
			toggle("dry-run", "say what would be taken, and change nothing"),
		},
		run: runMigrate,
	}
}

func runMigrate(c *call) error {
	source := api.Source{Format: c.String("from"), Path: c.arg(0), TZ: c.String("tz"), DryRun: c.Bool("dry-run"), Release: c.Bool("release")}
	source.Assignee, source.WorkIn, source.Labels = c.String("assignee"), c.String("work-in"), c.values("label")
	if (source.Format == "") != (source.Path == "") {
		return task.Invalid("--from and a path go together: taskboard migrate --from FORMAT PATH")
	}
	if source.Release && source.Format == "" {
		return task.Invalid("--release is for another board's tasks: taskboard migrate --from FORMAT PATH --release")
	}
	m, err := request(c, (*api.Board).Migrate, source)
	if err != nil {
		return err
	}
	c.stored(m.Stored)
	return c.result(m, func() {
		took, released := "took", "released"
		if m.DryRun {
			took, released = "would take", "would release"
		}
		for _, t := range m.Taken {
			c.printf("%s  %s  %s  %s  (%s)", took, t.ID, t.Status, t.Title, t.Source)
		}
		for _, note := range m.Notes {
			c.printf("note  %s: %s", note.Source, note.Message)
		}
		for _, left := range m.Left {
			c.printf("left  %s: %s", left.Source, left.Message)
		}
		if m.Backup != "" {
			c.printf("backup  %s", m.Backup)
		}
		c.printf("%s %d tasks; %d were migrated before; %d things were left", took, m.Total, len(m.Known), len(m.Left))
		if source.Release {
			c.printf("%s %d tasks to todo", released, m.Released)
		} else if m.Held > 0 {
			c.printf("%d open tasks are held in backlog; a person releases them by running this with --release", m.Held)
		}
	})
}

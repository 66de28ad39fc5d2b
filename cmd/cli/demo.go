package cli

import (
	"embed"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"taskboard/cmd/api"
	"taskboard/store/config"
	"taskboard/store/task"
)

//go:embed demo/*.md
var demoTasks embed.FS

func demoCommand() command {
	return command{
		name: "demo", group: groupKeep, args: "[DIR]", most: 1,
		summary:  "Make a small board and run it, with ordinary commands as agents",
		about:    "It needs no model, key or network. DIR must be new or empty; the default is a temporary folder.",
		examples: []string{"demo", "demo ./try-it"},
		run:      demo,
	}
}

func demoAgents() map[string]config.Agent {
	agent := func(argv ...string) config.Agent { return config.Agent{Tool: config.Tool{Command: argv}} }
	return map[string]config.Agent{
		"baker":  agent("sed", "-n", "s/^- //p"),
		"adder":  agent("awk", `/^[a-z]+: [0-9]+$/ { sum += $2; n++ } END { print "total: " sum " in " n " lines" }`),
		"writer": agent("sed", "-n", `s/^total: \([0-9]*\).*/Good morning! Today we bake \1 things./p`),
	}
}

func demo(c *call) error {
	dir, err := demoDir(c.arg(0))
	if err != nil {
		return err
	}
	if _, err := c.equip(dir); err != nil {
		return err
	}
	b := c.opened
	c.note("Committing six task files in %s, through its hooks.", b.Dir())
	examples, _ := fs.Sub(demoTasks, "demo")
	if err := b.Furnish(c.ctx, demoAgents(), examples, "Plan the bakery's day"); err != nil {
		return err
	}

	c.note("Running the scanner until nothing is due. The agents are sed and awk.\n")
	if _, err := b.Scan(c.ctx, api.Scanning{Drain: true}); err != nil {
		return err
	}
	all, err := b.List(c.ctx, api.Filter{All: true})
	if err != nil {
		return err
	}
	if c.json {
		return c.encode(struct {
			Board string `json:"board"`
			api.List[api.Row]
		}{b.Dir(), all.List})
	}
	c.printf("\nThe board:\n")
	c.tasks("")(all)
	c.printf("\nIts git log:\n")
	if err := query(c, (*api.Board).Log, api.LogFilter{}, c.commits); err != nil {
		return err
	}
	c.printf("\nThe board stays in %s. To go on with it:\n", b.Dir())
	if _, err := exec.LookPath("taskboard"); err != nil {
		c.printf("  go install ./cmd/taskboard")
	}
	c.printf("  cd %s\n  taskboard inbox\n  taskboard show note\n  taskboard approve note", b.Dir())
	return nil
}

func demoDir(given string) (string, error) {
	if given == "" {
		workspace, err := os.MkdirTemp("", "taskboard-demo-")
		return filepath.Join(workspace, "tasks"), err
	}
	if entries, _ := os.ReadDir(given); len(entries) > 0 {
		return "", task.Invalid("%s is not empty; name a new folder, or none", given)
	}
	return given, nil
}

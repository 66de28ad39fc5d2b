package cli

import (
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

//go:embed demo
var demoFiles embed.FS

func demoCommand() command {
	return command{
		name: "demo", args: "[DIR]", most: 1,
		summary:  "Have three scripted agents work in a small code repository",
		about:    "It needs no model, key or network, and writes only in DIR, which must be new or empty. The default is a temporary folder.",
		examples: []string{"demo", "demo ./try-it"},
		run:      demo,
	}
}

// scene is a part of the demo: what it shows, and the commands that a user would type.
type scene struct {
	about    string
	commands [][]string
}

func demoScenes(dir string) []scene {
	agent := func(name string) []string {
		return []string{"agent", "add", name, "--", "sh", filepath.Join(dir, "agent.sh")}
	}
	// The timeout ends an agent that waits for another which could not start.
	create := func(id, title, assignee string, more ...string) []string {
		return append([]string{"create", title, "--id", id, "--work-in", "shop", "--assignee", assignee, "--timeout", "5m"}, more...)
	}
	return []scene{
		{"A code repository with its test command, and three agents. A script stands in for their model.", [][]string{
			{"repo", "add", "shop", filepath.Join(dir, "shop"), "--", "sh", "test.sh"}, agent("ann"), agent("bob"), agent("cy"),
		}},
		{"Four tasks. The first two will conflict, the third will fail a test, and the last needs a review.", [][]string{
			create("rye", "Sell rye bread", "@ann"),
			create("plum", "Sell plum cake", "@bob"),
			create("total", "Add up an order", "@cy", "--max-attempts", "2"),
			create("raise", "Raise the price of bread", "@ann", "--blocked-by", "rye,plum,total", "--require-approval"),
		}},
		{"Each works in a tree of its own. The conflict and the failed test go back to their agents.", [][]string{{"scan", "--drain"}}},
		{"Three have landed. The fourth has passed its tests, and waits for you.", [][]string{{"diff", "raise"}, {"approve", "raise"}, {"scan", "--drain"}}},
		{"What you would read in the morning.", [][]string{{"digest"}}},
	}
}

func demo(c *call) error {
	dir, err := furnishDemo(c)
	if err != nil {
		return err
	}
	if _, err := c.equip(filepath.Join(dir, api.DefaultDir)); err != nil {
		return err
	}
	for _, s := range demoScenes(dir) {
		if err := c.play(s, dir); err != nil {
			return err
		}
	}
	if c.json {
		all, err := c.opened.List(c.ctx, api.Filter{All: true})
		if err != nil {
			return err
		}
		return c.encode(struct {
			Board string `json:"board"`
			api.List[api.Row]
		}{c.opened.Dir(), all.List})
	}
	c.printf("\n# It all stays in %s. To look around:", dir)
	if _, err := exec.LookPath("taskboard"); err != nil {
		c.printf("  go install ./cmd/taskboard")
	}
	c.printf("  cd %s\n  git -C shop log --stat\n  taskboard show total\n  taskboard log", api.CommandLine([]string{dir}))
	return nil
}

// play runs a scene's commands in this process. They are shown as if typed in dir.
func (c *call) play(s scene, dir string) error {
	p := c.process
	say := c.printf
	if c.json {
		p.Stdout, say = io.Discard, c.note
	}
	say("\n# %s", s.about)
	for _, args := range s.commands {
		shown := make([]string, len(args))
		for i, arg := range args {
			shown[i] = strings.TrimPrefix(arg, dir+"/")
		}
		say("$ taskboard %s", api.CommandLine(shown))
		if err := c.out.Flush(); err != nil {
			return err
		}
		p.Args = append([]string{"-C", c.opened.Dir()}, args...)
		if exit := Run(c.ctx, p); exit != 0 {
			return fmt.Errorf("the demo in %s stops, since that command exited with %d", dir, exit)
		}
	}
	return nil
}

// furnishDemo makes the demo's folder with the code repository in it, and gives its absolute path.
func furnishDemo(c *call) (dir string, err error) {
	dir = c.arg(0)
	if dir == "" {
		dir, err = os.MkdirTemp("", "taskboard-demo-")
		if err != nil {
			return "", err
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return "", task.Invalid("%s is not empty; name a new folder, or none", dir)
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	files, _ := fs.Sub(demoFiles, "demo")
	if err := os.CopyFS(dir, files); err != nil {
		return "", err
	}
	// Work trees would otherwise lie in the user's home.
	if err := os.Setenv("XDG_STATE_HOME", filepath.Join(dir, "state")); err != nil {
		return "", err
	}
	return dir, api.MakeExampleRepo(c.ctx, filepath.Join(dir, "shop"), "Open the shop")
}

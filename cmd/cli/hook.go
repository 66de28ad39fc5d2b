package cli

import (
	"os"

	"taskboard/hooks"
	"taskboard/store/task"
)

// hookCommand is what git runs, always at the top of the work tree.
func hookCommand() command {
	here := func(run func(c *call, dir string) error) func(*call) error {
		return func(c *call) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			return run(c, dir)
		}
	}
	imports := here(func(c *call, dir string) error { return hooks.PostCommit(c.ctx, dir, c.options()) })
	return command{name: "hook", summary: "What the git hooks and the merge driver run", family: []command{
		{name: "hold", run: here(func(_ *call, dir string) error { return hooks.Hold(dir) })},
		{name: "pre-commit", run: here(preCommit)},
		{name: "prepare-commit-msg", run: here(func(c *call, dir string) error { return hooks.PrepareCommitMsg(c.ctx, dir, c.options()) })},
		{name: "post-commit", most: -1, run: imports},
		{name: "post-merge", most: -1, run: imports},
		{name: "merge", args: "BASE OURS THEIRS PATH", least: 4, most: 4, run: here(func(c *call, dir string) error {
			return hooks.Merge(c.ctx, dir, c.arg(0), c.arg(1), c.arg(2), c.arg(3))
		})},
	}}
}

func preCommit(c *call, dir string) error {
	problems, err := hooks.PreCommit(c.ctx, dir, c.caller(), c.options())
	if err != nil {
		return err
	}
	for _, p := range problems {
		c.note("%s", p)
	}
	if problems.Err() != nil {
		return task.Invalid("the commit is refused; mend the above, stage it and commit again")
	}
	return nil
}

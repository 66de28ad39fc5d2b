package api

import (
	"fmt"
	"maps"
	"slices"

	"taskboard/gitsync/proc"
	"taskboard/gitsync/repo"
	"taskboard/store/config"
	"taskboard/store/task"
)

// repos checks the code repositories, without asking their remotes, and gives the errors that it found.
func (d *doctor) repos(local config.Local) (told []string) {
	for _, name := range slices.Sorted(maps.Keys(local.Repos)) {
		r := local.Repos[name]
		if _, known := local.Tools[r.Setup]; r.Setup != "" && !known {
			d.add("repos", isFault, "taskboard tool add "+r.Setup+" -- COMMAND...", "repo %s is set up by the tool %s, which this clone lacks", name, r.Setup)
		}
		if err := d.codeRepo(name, r, local.Clone); err != nil {
			d.relay("repos", isFault, fmt.Sprintf("repo %s: %v", name, err), "mend that, or register it anew with `taskboard repo add`")
			told = append(told, err.Error())
		}
	}
	return told
}

func (d *doctor) codeRepo(name string, r config.Repo, clone string) error {
	code, err := repo.Open(d.ctx, repo.Options{Name: name, Dir: r.Path, Target: r.Branch, Copy: r.Copy, Push: r.Push, Clone: clone})
	if err != nil {
		return err
	}
	// Only a warning, since the setup tool may bring the program.
	if missing := missingTest(r); missing != nil {
		d.add("repos", isWarning, "install the program, or register it anew with `taskboard repo add`", "repo %s: its tests cannot start: %v", name, missing)
	}
	all, err := code.Kept(d.ctx)
	if err != nil {
		return err
	}
	for _, kept := range all {
		if err := d.kept(code, kept); err != nil {
			return err
		}
	}
	tip, err := code.Tip(d.ctx)
	if err != nil {
		return err
	}
	return code.Supported(d.ctx, tip)
}

// kept tells of a branch or work tree, unless its task goes on by itself.
func (d *doctor) kept(code *repo.Repo, k repo.Kept) error {
	if k.Branch == "" {
		d.add("kept", isWarning, "take what you need, and delete the folder", "repo %s: the folder %s is left from an earlier work tree", code.Name, k.Dir)
		return nil
	}
	t, err := d.view.Find(task.ID(k.ID))
	if err != nil {
		return err
	}
	state := string(t.Status())
	switch {
	case k.Aside:
		state = "begun anew"
	case t.ID == "" || t.Archived:
		state = "deleted"
	case t.WorkIn != code.Name:
		state = "no longer for this repository"
	case slices.Contains([]task.Status{task.Todo, task.InProgress, task.InReview}, t.Status()):
		return nil
	}
	git := "git -C " + proc.Word(code.Dir)
	place, fix := "the branch "+k.Branch, fmt.Sprintf("`%s diff %s` shows it", git, proc.Word(code.Target+"..."+k.Branch))
	if k.Dir != "" {
		place += " and in " + k.Dir
		fix += ", and the work tree goes once the task is closed"
	} else {
		fix += fmt.Sprintf(", and `%s branch -D %s` discards it", git, k.Branch)
	}
	d.add("kept", isWarning, fix, "repo %s: the work of %s, which is %s, is kept on %s", code.Name, k.ID, state, place)
	return nil
}

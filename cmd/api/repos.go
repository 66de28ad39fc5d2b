package api

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"taskboard/gitsync/proc"
	"taskboard/gitsync/repo"
	"taskboard/scan/agent"
	"taskboard/store/config"
	"taskboard/store/task"
)

// NewRepo is a code repository to register.
type NewRepo struct {
	Name
	Path string `json:"path"`
	// Branch is the target: by default the one that is checked out.
	Branch *string  `json:"branch,omitzero"`
	Test   []string `json:"test,omitzero"`
	NoTest bool     `json:"no_test,omitzero"`
	Setup  *string  `json:"setup,omitzero"`
	Copy   []string `json:"copy,omitzero"`
	Push   bool     `json:"push,omitzero"`
}

// Repo is a registered code repository, with its secrets masked.
type Repo struct {
	Name string `json:"name"`
	config.Repo
	Warnings []string `json:"warnings,omitzero"`
}

// Repos lists this clone's code repositories by name.
type Repos struct {
	Repos []Repo `json:"repos"`
	Total int    `json:"total"`
}

// Repos reads them.
func (b *Board) Repos(context.Context, struct{}) (Repos, error) {
	local, err := b.clone.Local()
	repos := []Repo{}
	for _, name := range slices.Sorted(maps.Keys(local.Repos)) {
		repos = append(repos, b.shownRepo(name, local.Repos[name]))
	}
	return Repos{repos, len(repos)}, err
}

func (b *Board) shownRepo(name string, r config.Repo) Repo {
	r.Test = append([]string{}, b.clone.Masker().MaskAll(r.Test)...)
	return Repo{Name: name, Repo: r}
}

// AddRepo registers a code repository, or replaces one. An agent may not: it could choose its own tests.
func (b *Board) AddRepo(ctx context.Context, n NewRepo) (Repo, error) {
	if err := b.mayDefineChecks(ctx, "tests"); err != nil {
		return Repo{}, err
	}
	// The work trees' place depends on the clone's id, which the first change of the settings makes.
	local, err := b.clone.Configure(func(l *config.Local) error { return n.check(*l) })
	if err != nil {
		return Repo{}, err
	}
	r := config.Repo{Path: n.Path, Test: n.Test, NoTest: n.NoTest, Copy: n.Copy, Push: n.Push}
	if n.Branch != nil {
		r.Branch = *n.Branch
	}
	if n.Setup != nil {
		r.Setup = *n.Setup
	}
	code, err := repo.Add(ctx, repo.Options{Name: n.bare(), Dir: r.Path, Target: r.Branch, Copy: r.Copy, Push: r.Push, Clone: local.Clone, Board: b.Dir()})
	if err != nil {
		return Repo{}, task.Invalid("%v", err)
	}
	r.Path, r.Branch = code.Dir, code.Target
	if _, err := b.clone.Configure(func(l *config.Local) error { l.Repos[n.bare()] = r; return nil }); err != nil {
		return Repo{}, err
	}
	added := b.shownRepo(n.bare(), r)
	if missing := missingTest(r); missing != nil {
		added.Warnings = append(added.Warnings, fmt.Sprintf("%v; no work lands until the test command can run", missing))
	}
	for _, pattern := range code.Unmatched(ctx) {
		added.Warnings = append(added.Warnings, fmt.Sprintf("--copy %q matches no file in %s, so it copies nothing until one is there", pattern, r.Path))
	}
	return added, nil
}

func (n NewRepo) check(local config.Local) error {
	if err := config.ValidName(n.bare()); err != nil {
		return err
	}
	switch {
	case n.Path == "":
		return task.Invalid("the path is empty; name the repository's folder")
	case n.NoTest && len(n.Test) > 0:
		return task.Invalid("give either a test command or --no-test")
	case !n.NoTest && (len(n.Test) == 0 || n.Test[0] == ""):
		return task.Invalid("a test command is needed: taskboard repo add %s %s -- COMMAND...; --no-test lands work untested", n.bare(), proc.Word(n.Path))
	case n.Branch != nil && *n.Branch == "":
		return task.Invalid("--branch is empty; leave it out for the branch that is checked out")
	case n.Setup == nil:
		return nil
	}
	if _, known := local.Tools[*n.Setup]; !known {
		return task.Invalid("--setup names a tool, and this clone has no tool %q; register it first: taskboard tool add NAME -- COMMAND...", *n.Setup)
	}
	return nil
}

// missingTest says why the test command would not start in the person's checkout.
func missingTest(r config.Repo) error {
	if len(r.Test) == 0 {
		return nil
	}
	return proc.Find(r.Test[0], r.Path)
}

// RemoveRepo forgets a code repository, and changes nothing in it. The tasks that name it wait.
func (b *Board) RemoveRepo(_ context.Context, n Name) (Altered, error) {
	removed, err := unregister(b, "repo", n.bare(), func(l *config.Local) map[string]config.Repo { return l.Repos })
	if err != nil {
		return removed, err
	}
	return removed, b.clone.RememberSecrets(n.bare(), nil, true)
}

// CommandLine gives a command as it is typed into a shell.
func CommandLine(argv []string) string { return agent.CommandLine(argv) }

// MakeExampleRepo makes a repository of the files in dir, which needs neither the user's identity nor a key to sign with.
func MakeExampleRepo(ctx context.Context, dir, message string) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main", "--template="},
		{"config", "user.name", "example"},
		{"config", "user.email", "example@taskboard.invalid"},
		{"config", "commit.gpgSign", "false"},
		{"config", "core.autocrlf", "false"},
		{"add", "--force", "."},
		{"-c", "core.hooksPath=/dev/null", "commit", "--quiet", "--message", message},
	} {
		out, err := proc.Command(ctx, dir, nil, append([]string{"git"}, args...)...).CombinedOutput()
		if err != nil {
			return fmt.Errorf("making the repository %s: %w: %s", dir, err, out)
		}
	}
	return nil
}

package api

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/store/config"
	"taskboard/store/schedule"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Init makes dir a board, unless it is one. It changes nothing
// in a folder that holds, or belongs to, a code repository.
func Init(ctx context.Context, dir string, o Options) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	policy, err := os.ReadFile(filepath.Join(dir, config.PolicyFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = refuseCode(dir)
	}
	if err != nil {
		return task.Invalid("cannot make %s a board: %v", dir, err)
	}
	parsed, problems, err := config.ParsePolicy(policy)
	if err = cmp.Or(err, problems.Err()); err != nil {
		return err
	}

	outer := enclosing(filepath.Dir(dir))
	if outer != nil {
		defer func() { _ = outer.Close() }()
	}
	repo, err := git.Open(dir)
	if errors.Is(err, git.ErrNotRepo) {
		repo, err = newRepo(ctx, dir, parsed.Branch, outer)
	}
	if err != nil {
		return err
	}
	defer func() { _ = repo.Close() }()
	if err := commitPolicy(ctx, repo, policy, o); err != nil {
		return err
	}
	if outer == nil {
		return nil
	}
	return cmp.Or(exclude(outer, dir), keepWorkTree(ctx, outer, o))
}

// refuseCode accepts a folder that holds nothing but Markdown, licences and dot files.
func refuseCode(dir string) error {
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.Name() == config.PolicyFile:
			return errors.New("it holds the board " + path.Dir(name) + ", which would be hidden; use that one, or name an empty folder")
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir(), strings.HasPrefix(entry.Name(), "."), strings.HasPrefix(entry.Name(), "LICENSE"), strings.EqualFold(path.Ext(name), ".md"):
			return nil
		}
		return errors.New("it holds " + name + ", so it may be a code repository, and a board is a repository of its own; run `taskboard init` without a folder, or name an empty one")
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func newRepo(ctx context.Context, dir, branch string, outer *git.Repo) (*git.Repo, error) {
	if outer != nil {
		if tracked, _ := outer.Run(ctx, "ls-files", "--", ":(literal)"+dir); len(tracked) > 0 {
			return nil, task.Invalid("cannot make %s a board: the repository %s tracks files there; name an empty folder", dir, outer.Dir)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	repo, err := git.Init(ctx, dir, branch)
	if err != nil {
		return nil, err
	}
	return repo, repo.HardenSetup()
}

// commitPolicy commits the policy, a new one if text is nil, unless the board has one.
func commitPolicy(ctx context.Context, repo *git.Repo, text []byte, o Options) error {
	branch, _, err := repo.Head()
	if err != nil {
		return err
	}
	if text == nil {
		if err := refuseSecond(ctx, repo); err != nil {
			return err
		}
		text = config.NewPolicy(cmp.Or(branch, "main"), localZone())
	}
	policy, _, _ := config.ParsePolicy(text)
	unlock, err := repo.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	tip, err := repo.Tip(policy.Branch)
	if err != nil || tip.IsZero() && branch != policy.Branch {
		return err // opening the board names the missing branch
	}
	if !tip.IsZero() {
		if blob, err := repo.File(tip, config.PolicyFile); err != nil || !blob.IsZero() {
			return err
		}
	}
	next, err := repo.Build(tip, []git.Commit{{
		Author: repo.User(ctx), At: o.Clock(), Message: "init: make this a task board\n\nAction: init\n",
		Files: map[string][]byte{config.PolicyFile: text},
	}})
	if err != nil {
		return err
	}
	return repo.Land(ctx, policy.Branch, tip, next, func(string, []byte, []byte, []byte) ([]byte, bool) { return nil, false })
}

// refuseSecond keeps a clone that has the wrong branch checked out, or none, from becoming a second board.
func refuseSecond(ctx context.Context, repo *git.Repo) error {
	refs, err := repo.Run(ctx, "for-each-ref", "--format=%(objectname) %(refname:short)", "refs/heads", "refs/remotes")
	for line := range strings.Lines(string(refs)) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if blob, _ := repo.File(plumbing.NewHash(commit), config.PolicyFile); !blob.IsZero() {
			text, _ := repo.Blob(blob, taskfile.MaxSize)
			policy, _, _ := config.ParsePolicy(text)
			return task.Invalid("this repository has a board already, on %s; run `git checkout %s`, and then `taskboard init` again", name, policy.Branch)
		}
	}
	return err
}

// localZone names this machine's time zone, or UTC.
func localZone() string {
	name, set := os.LookupEnv("TZ")
	if !set {
		target, _ := os.Readlink("/etc/localtime")
		_, name, _ = strings.Cut(target, "zoneinfo/")
	}
	if _, err := schedule.Zone(name); err != nil || name == "Etc/UTC" {
		return "UTC"
	}
	return name
}

// exclude keeps the board out of the repository around it.
func exclude(outer *git.Repo, dir string) error {
	inside, err := filepath.Rel(outer.Dir, dir)
	if err != nil {
		return err
	}
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	return outer.AddInfo("exclude", "/"+literal.Replace(filepath.ToSlash(inside))+"/")
}

// keepWorkTree locks a linked work tree that holds a board. The board is ignored
// there, so `git worktree remove` would delete it, history and all, without a word.
func keepWorkTree(ctx context.Context, outer *git.Repo, o Options) error {
	_, err := os.Stat(filepath.Join(outer.GitDir, "locked"))
	if err == nil || outer.GitDir == outer.CommonDir {
		return nil
	}
	o.Log.Info("locking this work tree, since removing it would delete the board", "tree", outer.Dir)
	_, err = outer.Run(ctx, "worktree", "lock", "--reason", "it holds a task board; move that out first", outer.Dir)
	return err
}

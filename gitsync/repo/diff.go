package repo

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"taskboard/gitsync/git"
)

// Change is the difference between two commits.
type Change struct{ From, To string }

// ChangeOf gives what work changes since it last met the target. It asks no remote.
func (r *Repo) ChangeOf(ctx context.Context, work string) (Change, error) {
	branch, err := r.git(ctx, "for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", "--points-at="+work, heads+branchPrefix)
	if err != nil {
		return Change{}, err
	}
	return r.changeOf(ctx, r.ownerOf(branch).ID, work)
}

func (r *Repo) changeOf(ctx context.Context, id, work string) (Change, error) {
	tips, err := r.knownTips(ctx, id)
	if err != nil {
		return Change{}, err
	}
	if len(tips) == 0 {
		return Change{}, fmt.Errorf("%s has no branch %s to compare the work with", r.Dir, r.Target)
	}
	base, err := r.git(ctx, append([]string{"merge-base", "--end-of-options", work}, tips...)...)
	if exitCode(err) == 1 { // they have no history in common
		return Change{tips[0], work}, nil
	}
	return Change{base, work}, err
}

// knownTips gives the commits whose history is the target's and not a task's: the target's tip here,
// its tip on the remote as last fetched, and the one that the task got, which the person may since have amended.
func (r *Repo) knownTips(ctx context.Context, id string) ([]string, error) {
	tip, err := r.resolve(ctx, r.targetRef())
	if err != nil {
		return nil, err
	}
	tips := []string{tip, r.baseOf(ctx, id)}
	if r.Push {
		// A remote that is gone is for the landing to report. It must not keep work from being committed.
		_ = r.onRemote(ctx, func(remote git.Remote) error {
			tracked, err := remote.Tracked()
			if err == nil && !tracked.IsZero() {
				tips = append(tips, tracked.String())
			}
			return err
		})
	}
	return slices.DeleteFunc(tips, func(tip string) bool { return tip == "" }), nil
}

// ChangeIn gives what one commit, such as a landed one, changed.
func ChangeIn(commit string) Change { return Change{commit + "^", commit} }

// diffTree streams a change. It runs none of the programs that settings or attributes name.
func (r *Repo) diffTree(ctx context.Context, w io.Writer, c Change, flags, paths []string) error {
	args := slices.Concat([]string{"-c", "core.quotePath=false", "diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color"},
		flags, []string{"--end-of-options", c.From, c.To, "--"}, paths)
	_, err := call{dir: r.Dir, env: []string{"GIT_LITERAL_PATHSPECS=1"}, stdout: w}.run(ctx, args...)
	return err
}

// Diff writes a change as a patch, or only its part in the given files. A renamed
// file needs both its paths. The text is the agent's: unmasked, and not safe for a terminal.
func (r *Repo) Diff(ctx context.Context, w io.Writer, c Change, paths ...string) error {
	return r.diffTree(ctx, w, c, []string{"--patch"}, paths)
}

// FileStat is the size of a change in one file.
type FileStat struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"` // if it was renamed
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary,omitempty"`
}

// Stat lists the files of a change, in the order in which Diff has them.
func (r *Repo) Stat(ctx context.Context, c Change) ([]FileStat, error) {
	var out strings.Builder
	if err := r.diffTree(ctx, &out, c, []string{"--numstat", "-z"}, nil); err != nil {
		return nil, err
	}
	stats := []FileStat{}
	for rest := fields(out.String()); len(rest) > 0; rest = rest[1:] {
		parts := strings.SplitN(rest[0], "\t", 3)
		if len(parts) < 3 || parts[2] == "" && len(rest) < 3 {
			return nil, fmt.Errorf("git diff-tree: cannot read %q", rest[0])
		}
		stat := FileStat{Path: parts[2], Binary: parts[0] == "-"}
		stat.Added, _ = strconv.Atoi(parts[0])
		stat.Deleted, _ = strconv.Atoi(parts[1])
		if stat.Path == "" {
			stat.OldPath, stat.Path = rest[1], rest[2]
			rest = rest[2:]
		}
		stats = append(stats, stat)
	}
	return stats, nil
}

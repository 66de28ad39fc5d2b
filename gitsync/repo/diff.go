package repo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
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
	if git.ExitCode(err) == 1 { // they have no history in common
		return Change{tips[0], work}, nil
	}
	return Change{base, work}, err
}

// ChangeIn gives what one commit, such as a landed one, changed.
func ChangeIn(commit string) Change { return Change{commit + "^", commit} }

// diffTree streams a change. It runs none of the programs that settings or attributes name.
func (r *Repo) diffTree(ctx context.Context, w io.Writer, c Change, flags ...string) error {
	args := slices.Concat([]string{"-c", "core.quotePath=false", "diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color"},
		flags, []string{"--end-of-options", c.From, c.To, "--"})
	_, err := call{dir: r.Dir, stdout: w}.run(ctx, args...)
	return err
}

// FileStat is the size of a change in one file.
type FileStat struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"` // if it was renamed
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary,omitempty"`
}

// Files lists the files of a change, without their sizes. It reads none but to tell renames.
func (r *Repo) Files(ctx context.Context, c Change) ([]FileStat, error) {
	var out strings.Builder
	if err := r.diffTree(ctx, &out, c, "--name-status", "-z"); err != nil {
		return nil, err
	}
	var files []FileStat
	for rest := fields(out.String()); len(rest) > 0; {
		file, length := FileStat{}, 2
		if strings.HasPrefix(rest[0], "R") {
			length = 3
		}
		if len(rest) < length {
			return nil, fmt.Errorf("git diff-tree: cannot read %q", rest)
		}
		if length == 3 {
			file.OldPath = rest[1]
		}
		file.Path, rest = rest[length-1], rest[length:]
		files = append(files, file)
	}
	return files, nil
}

// ReadPatches fills in the sizes of files, which are neighbours in what Files gave, and reads no others.
// take gets each line of their patches. The text is the agent's: unmasked, and not safe for a terminal.
func (r *Repo) ReadPatches(ctx context.Context, c Change, files []FileStat, take func(file int, line string)) error {
	if len(files) == 0 {
		return nil
	}
	from, to := io.Pipe()
	// Paths as arguments would not do: among fewer files, git finds other renames.
	go func() { to.CloseWithError(r.diffTree(ctx, to, c, "--patch", "--skip-to="+files[0].Path)) }()
	defer func() { _ = from.Close() }() // which ends git

	lines, i, header, inHunks := bufio.NewReader(from), -1, "", false
	for {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch {
		case line == header: // a file that becomes a link has two parts
			inHunks = false
		case strings.HasPrefix(line, "diff --git "):
			i, header, inHunks = i+1, line, false
		case i < 0:
			return fmt.Errorf("git diff-tree: cannot read %.80q", line)
		case strings.HasPrefix(line, "Binary files "):
			files[i].Binary = true
		case strings.HasPrefix(line, "@@ "):
			inHunks = true
		case inHunks && line[0] == '+':
			files[i].Added++
		case inHunks && line[0] == '-':
			files[i].Deleted++
		}
		if i == len(files) {
			return nil
		}
		take(i, line)
	}
}

package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Git reads and writes any index but a plainIndex: go-git cannot read a split or a sparse one.

// An indexEntry is zero for a path that the index does not have.
type indexEntry struct {
	Version  version
	Skip     bool // skip-worktree: a sparse checkout leaves the file out
	Assume   bool // assume-unchanged
	Unmerged bool
}

// An indexSwap replaces one entry by another.
type indexSwap struct {
	Path     string
	From, To indexEntry
}

// commitIndex is the index that a hook is asked about. Under `commit -a` and
// `commit PATH` it is not the work tree's own.
func (r *Repo) commitIndex() string {
	return resolve(r.Dir, cmp.Or(os.Getenv("GIT_INDEX_FILE"), filepath.Join(r.GitDir, "index")))
}

func indexEnv(index string) []string { return []string{"GIT_INDEX_FILE=" + index} }

// Staged lists what a commit made now would change. In a hook, that is the
// commit under way. A rename is a deletion and an addition.
func (r *Repo) Staged(ctx context.Context) ([]Change, error) {
	_, head, err := r.Head()
	if err != nil {
		return nil, err
	}
	var changes []Change
	staged := r.stagedTree()
	if !staged.IsZero() {
		committed, _, err := r.commitHeader(head)
		if err == nil {
			err = r.diffTrees("", committed, staged, func(d difference) { changes = d.appendTo(changes) })
		}
		return changes, err
	}
	out, err := output(quietly(ctx, r.Dir, indexEnv(r.commitIndex()), "diff-index", "--cached", "--raw", "-z", "--no-abbrev",
		"--no-renames", "--ita-invisible-in-index", "--diff-filter=u", cmp.Or(head, hashOf(plumbing.TreeObject, nil)).String(), "--"))
	if err != nil {
		return nil, err
	}
	for records := strings.Split(string(out), "\x00"); len(records) > 1; records = records[2:] {
		f := strings.Fields(strings.TrimPrefix(records[0], ":"))
		if len(f) != 5 {
			return nil, fmt.Errorf("git diff-index printed %q", records[0])
		}
		changes = difference{records[1], parseVersion(f[0], f[2]), parseVersion(f[1], f[3])}.appendTo(changes)
	}
	return changes, nil
}

// stagedTree gives the tree that `git commit` has written before its hooks, or zero if a plain index does not name it.
func (r *Repo) stagedTree() Hash {
	plain := readPlainIndex(r.commitIndex())
	if plain == nil {
		return Hash{}
	}
	defer plain.close()
	return plain.root()
}

func parseVersion(mode, hash string) version {
	m, _ := filemode.New(mode)
	return version{m, plumbing.NewHash(hash)}
}

// maxPathspecs is where listing everything gets cheaper than matching each entry
// against each path.
const maxPathspecs = 32

// readIndex returns at least the entries at and below paths.
func readIndex(ctx context.Context, dir, index string, paths []string) (map[string]indexEntry, error) {
	if plain := readPlainIndex(index); plain != nil {
		defer plain.close()
		return plain.entries(paths), nil
	}
	args := []string{"ls-files", "--stage", "-v", "-z", "--"}
	if len(paths) <= maxPathspecs {
		args = append(args, paths...)
	}
	out, err := output(quietly(ctx, dir, append(indexEnv(index), "GIT_LITERAL_PATHSPECS=1"), args...))
	if err != nil {
		return nil, err
	}
	entries := map[string]indexEntry{}
	for record := range strings.SplitSeq(string(out), "\x00") {
		info, path, _ := strings.Cut(record, "\t")
		if f := strings.Fields(info); len(f) == 4 {
			tag := strings.ToUpper(f[0])
			entries[path] = indexEntry{parseVersion(f[1], f[2]), tag == "S", tag != f[0], f[3] != "0"}
		}
	}
	return entries, nil
}

// An indexWriter is a `git update-index` that loads the index while its caller
// works out what to change. For the draft of a plain index, git is started only if finish needs it.
type indexWriter struct {
	index string
	plain *plainIndex
	ended bool
	git   func(args ...string) *exec.Cmd
	cmd   *exec.Cmd
	stdin io.WriteCloser
}

// newIndexWriter lets git inherit files.
func newIndexWriter(dir, index string, files ...*os.File) *indexWriter {
	return &indexWriter{index: index, git: func(args ...string) *exec.Cmd {
		// On a sparse index, --index-info would enter a file of a collapsed folder
		// twice. The person's next command collapses the index again.
		args = append([]string{"-c", "index.sparse=false", "update-index", "-z"}, args...)
		cmd := quietly(context.Background(), dir, indexEnv(index), args...)
		cmd.ExtraFiles = files
		return cmd
	}}
}

// startGit starts a git that is never killed, since it would leave its lock: it ends when its input does.
func (w *indexWriter) startGit() (err error) {
	w.cmd = w.git("--index-info")
	w.stdin, err = w.cmd.StdinPipe()
	if err != nil {
		return err
	}
	return failure(w.cmd, w.cmd.Start())
}

// finish applies swaps and waits for git. Entries are given by hash, so a file
// that is saved meanwhile cannot get staged. Later calls do nothing.
func (w *indexWriter) finish(swaps []indexSwap) error {
	if w.ended {
		return nil
	}
	w.ended = true
	if w.plain == nil {
		return w.finishGit(swaps)
	}
	defer w.plain.close()
	if len(swaps) == 0 {
		return nil
	}
	if pieces := w.plain.swapped(swaps); pieces != nil {
		if err := os.Remove(w.index); err != nil {
			return err
		}
		return writeIndex(w.index, w.plain.perm, pieces)
	}
	if err := w.startGit(); err != nil {
		return err
	}
	return w.finishGit(swaps)
}

func (w *indexWriter) finishGit(swaps []indexSwap) error {
	var info, skip, assume []byte
	for _, s := range swaps {
		info = fmt.Appendf(info, "%o %s\t%s\x00", uint32(s.To.Version.Mode), s.To.Version.Hash, s.Path)
		if s.To.Skip {
			skip = append(skip, s.Path+"\x00"...)
		}
		if s.To.Assume {
			assume = append(assume, s.Path+"\x00"...)
		}
	}
	_, err := w.stdin.Write(info)
	err = errors.Join(err, w.stdin.Close())
	if err := cmp.Or(failure(w.cmd, w.cmd.Wait()), err); err != nil {
		return err
	}
	for flag, paths := range map[string][]byte{"--skip-worktree": skip, "--assume-unchanged": assume} {
		if len(paths) > 0 {
			cmd := w.git(flag, "--stdin")
			cmd.Stdin = strings.NewReader(string(paths))
			if _, err := output(cmd); err != nil {
				return err
			}
		}
	}
	return nil
}

package git

import (
	"bufio"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// Has reports whether a commit exists now. Any other read may still find one
// that git has pruned, in a deleted pack that this process holds open.
func (r *Repo) Has(commit Hash) (bool, error) {
	r.objects.mu.Lock()
	err := r.objects.closePacks()
	r.objects.mu.Unlock()
	if err == nil {
		_, err = r.read(commit, plumbing.CommitObject, anySize)
	}
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return false, nil
	}
	return err == nil, err
}

// nearby is how many commits one write-back of a crowd may well have.
const nearby = 128

// closeBelow looks for commit among tip and its nearest first parents, which is the usual case and needs no process.
func (r *Repo) closeBelow(tip, commit Hash) bool {
	for n := 0; n < nearby && tip != commit && !tip.IsZero(); n++ {
		o, err := r.objects.read(tip, anySize)
		if err != nil {
			return false
		}
		tip = firstParent(o.data)
	}
	return tip == commit
}

// Contains reports whether commit is tip or one of its ancestors. A commit that
// does not exist is neither.
func (r *Repo) Contains(ctx context.Context, tip, commit Hash) (bool, error) {
	if tip.IsZero() || commit.IsZero() {
		return false, nil
	}
	if _, _, err := r.commitHeader(tip); err != nil {
		return false, err
	}
	if r.closeBelow(tip, commit) {
		return true, nil
	}
	has, err := r.Has(commit)
	if !has {
		return false, err
	}
	_, err = r.Run(ctx, "merge-base", "--is-ancestor", commit.String(), tip.String())
	if ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// Log calls each for the commits of `git log args...` until it returns false.
// The args choose commits; they must not add to the output.
func (r *Repo) Log(ctx context.Context, each func(Entry) bool, args ...string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := command(ctx, r.Dir, nil, append([]string{
		"-c", "log.follow=false", "-c", "log.date=default", "-c", "grep.patternType=basic",
		"log", "-z", "--no-show-signature", "--no-mailmap", "--no-notes", "--no-color", "--no-decorate", "--encoding=UTF-8",
		"--format=tformat:%H%x00%an%x00%ae%x00%at%x00%B",
	}, args...)...)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return failure(cmd, err)
	}
	for in := bufio.NewReader(stdout); ; {
		var f [5]string
		for i := range f {
			f[i], err = in.ReadString(0)
			if err != nil {
				return failure(cmd, cmd.Wait())
			}
			f[i] = strings.TrimSuffix(f[i], "\x00")
		}
		seconds, _ := strconv.ParseInt(f[3], 10, 64)
		if !each(Entry{plumbing.NewHash(f[0]), Person{f[1], f[2]}, time.Unix(seconds, 0).UTC(), f[4]}) {
			stop()
			_ = cmd.Wait()
			return nil
		}
	}
}

// MergeBases lists the best common ancestors of two commits: several in a
// criss-cross history, and none in unrelated ones.
func (r *Repo) MergeBases(ctx context.Context, a, b Hash) (bases []Hash, err error) {
	out, err := r.Run(ctx, "merge-base", "--all", a.String(), b.String())
	if ExitCode(err) == 1 {
		return nil, nil
	}
	for name := range strings.FieldsSeq(string(out)) {
		bases = append(bases, plumbing.NewHash(name))
	}
	return bases, err
}

// Versions lists the blobs that a file has had up to tip, newest first, across renames.
func (r *Repo) Versions(ctx context.Context, tip Hash, path string) (blobs []Hash, err error) {
	out, err := r.Run(ctx, "log", "--no-show-signature", "--follow", "--topo-order", "--diff-merges=first-parent", "--root",
		"--raw", "--no-abbrev", "--no-color", "--format=", tip.String(), "--", ":(literal)"+path)
	for line := range strings.Lines(string(out)) {
		if f := strings.Fields(line); len(f) > 4 && strings.HasPrefix(line, ":") {
			blobs = append(blobs, plumbing.NewHash(f[3]))
		}
	}
	return blobs, err
}

// Reverts reports whether a commit after last, up to tip, is a `git revert` that changes path.
func (r *Repo) Reverts(ctx context.Context, last, tip Hash, path string) (found bool, err error) {
	if tip.IsZero() {
		return false, nil
	}
	err = r.Log(ctx, func(Entry) bool {
		found = true
		return false
	}, "--grep=^This reverts commit ", `--grep=^Revert "`, tip.String(), "^"+last.String(), "--", ":(literal)"+path)
	return found, err
}

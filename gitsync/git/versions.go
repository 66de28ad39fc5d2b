package git

import (
	"context"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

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

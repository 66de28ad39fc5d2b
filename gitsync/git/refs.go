package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"
)

const heads = "refs/heads/"

// Tip returns the commit at the tip of branch, or zero if there is no such branch.
//
// Every command asks, so a plain ref is read from its file: with `git rev-parse`,
// `show` takes 24% more CPU time. go-git reads no reftable, and takes a damaged
// ref for a packed or missing one.
func (r *Repo) Tip(branch string) (Hash, error) {
	ref := heads + branch
	if plumbing.ReferenceName(ref).Validate() != nil {
		return Hash{}, fmt.Errorf("%q is not a valid branch name", branch)
	}
	if r.reftable {
		return revParse(r.Dir, ref)
	}
	// Git packs a ref before it deletes the loose one, so this order misses none.
	path := filepath.Join(r.CommonDir, ref)
	data, err := os.ReadFile(path)
	if absent(err) || errors.Is(err, syscall.EISDIR) {
		return r.packedRef(ref)
	}
	if err != nil {
		return Hash{}, err
	}
	if bytes.HasPrefix(data, []byte("ref:")) {
		return revParse(r.Dir, ref)
	}
	return parseHash(string(data), path)
}

func (r *Repo) packedRef(ref string) (Hash, error) {
	path := filepath.Join(r.CommonDir, "packed-refs")
	data, err := os.ReadFile(path)
	if err != nil && !absent(err) {
		return Hash{}, err
	}
	before, _, found := bytes.Cut(data, []byte(" "+ref+"\n"))
	if !found {
		return Hash{}, nil
	}
	return parseHash(string(before[bytes.LastIndexByte(before, '\n')+1:]), path)
}

// Head returns the branch that r's work tree is on, empty if HEAD is detached,
// and its commit, zero before the first.
func (r *Repo) Head() (branch string, tip Hash, err error) {
	branch, err = r.branchOf(r.GitDir)
	if err != nil {
		return "", Hash{}, err
	}
	if branch == "" {
		tip, err = revParse(r.Dir, "HEAD")
	} else {
		tip, err = r.Tip(branch)
	}
	return branch, tip, err
}

func (r *Repo) branchOf(gitDir string) (string, error) {
	head, err := os.ReadFile(filepath.Join(gitDir, "HEAD"))
	if err == nil && r.reftable {
		head, err = output(command(context.Background(), r.Dir, []string{"GIT_DIR=" + gitDir}, "symbolic-ref", "--quiet", "HEAD"))
		if ExitCode(err) == 1 {
			return "", nil
		}
	}
	ref := strings.TrimSpace(strings.TrimPrefix(string(head), "ref:"))
	if branch, ok := strings.CutPrefix(ref, heads); ok {
		return branch, err
	}
	return "", err
}

func revParse(dir, name string) (Hash, error) {
	out, err := output(command(context.Background(), dir, nil, "rev-parse", "--quiet", "--verify", name))
	if ExitCode(err) == 1 {
		return Hash{}, nil
	}
	if err != nil {
		return Hash{}, err
	}
	return parseHash(string(out), name)
}

func parseHash(text, source string) (Hash, error) {
	text = strings.TrimSpace(text)
	if !plumbing.IsHash(text) {
		return Hash{}, fmt.Errorf("%s is damaged: it names no object; run `git fsck`", source)
	}
	return plumbing.NewHash(text), nil
}

package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// reflogDepth is how many moves of a branch Dropped looks at.
const reflogDepth = "1000"

// Drop is a commit that has left a branch.
type Drop struct {
	Entry
	Parent Hash
	// Meant is set if its own author took it off knowingly, or a rebase left it out.
	Meant bool
}

// Dropped lists, oldest first, the commits of last that are not in tip, not
// even rewritten. It leaves out merges, and knows nothing once git has pruned last.
func (r *Repo) Dropped(ctx context.Context, branch string, last, tip Hash) (dropped []Drop, err error) {
	if last.IsZero() || tip.IsZero() || last == tip {
		return nil, nil
	}
	kept, err := r.Contains(ctx, tip, last)
	if kept || err != nil {
		return nil, err
	}
	has, err := r.Has(last)
	if !has {
		return nil, err
	}
	rewritten := map[Entry]int{}
	err = r.Log(ctx, func(e Entry) bool {
		e.Hash = Hash{}
		rewritten[e]++
		return true
	}, tip.String(), "^"+last.String(), "--")
	if err != nil {
		return nil, err
	}
	err = r.Log(ctx, func(e Entry) bool {
		drop := Drop{Entry: e}
		e.Hash = Hash{}
		rewritten[e]--
		if rewritten[e] < 0 {
			dropped = append(dropped, drop)
		}
		return true
	}, "--no-merges", "--topo-order", "--reverse", last.String(), "^"+tip.String(), "--")
	if err != nil {
		return nil, err
	}
	movers, err := r.movers(ctx, branch, last)
	if err != nil {
		return nil, err
	}
	for i, d := range dropped {
		_, dropped[i].Parent, err = r.commitHeader(d.Hash)
		if err != nil {
			return nil, err
		}
		m, known := movers[d.Hash.String()]
		dropped[i].Meant = known && (m.rebase || m.name == d.Author.Name || m.email == d.Author.Email)
	}
	return dropped, nil
}

// mover is who took a commit off a branch.
type mover struct {
	name, email string
	rebase      bool
}

// movers reads from the reflog who has knowingly taken each commit off branch,
// since it was at last. `git reset`, and with it `git stash`, reads HEAD under no
// lock and later moves the branch to what it read; `git rebase --abort` does the
// same with where the rebase began. A commit that landed in that gap has no mover.
func (r *Repo) movers(ctx context.Context, branch string, last Hash) (map[string]mover, error) {
	out, err := r.Run(ctx, "log", "--walk-reflogs", "--no-show-signature", "-n", reflogDepth, "--format=%H%x00%gn%x00%gs%x00%ge", heads+branch, "--")
	if err != nil {
		return nil, err
	}
	movers := map[string]mover{}
	moves := strings.Split(strings.TrimSpace(string(out)), "\n")
	for i, move := range moves[:len(moves)-1] {
		f := strings.SplitN(move, "\x00", 4)
		if len(f) < 4 || f[0] == last.String() {
			break
		}
		from, _, _ := strings.Cut(moves[i+1], "\x00")
		between := func(args ...string) ([]string, error) {
			out, err := r.Run(ctx, slices.Concat([]string{"rev-list"}, args, []string{"^" + f[0], "--"})...)
			return strings.Fields(string(out)), err
		}
		if meant, relative := stepsBack(f[2], branch); relative {
			line, err := between("--first-parent", from)
			if err != nil {
				return nil, err
			}
			meant = min(meant, len(line))
			if meant == 0 {
				continue
			}
			// The person counted back from the tip that git had read, so the surplus is the newest.
			from = line[len(line)-meant]
		}
		gone, err := between(from)
		if err != nil {
			return nil, err
		}
		for _, commit := range gone {
			movers[commit] = mover{f[1], f[3], strings.Contains(f[2], "(finish): ")}
		}
	}
	return movers, nil
}

// stepsBack reads from a reflog message how many commits a move was meant to
// take off the branch. It is not relative if the person named a commit outright.
func stepsBack(message, branch string) (steps int, relative bool) {
	if strings.Contains(message, "(abort): ") {
		return 0, strings.HasPrefix(message, "rebase")
	}
	target, reset := strings.CutPrefix(message, "reset: moving to ")
	parts := strings.Split(strings.ReplaceAll(target, "^", "~^"), "~")
	base := parts[0]
	if !reset || base != "HEAD" && base != "@" && strings.TrimPrefix(base, heads) != branch {
		return 0, false
	}
	for _, part := range parts[1:] {
		n, err := strconv.Atoi(part)
		if part == "" || part == "^" || part == "^1" {
			n = 1
		} else if err != nil {
			return 0, false
		}
		steps += n
	}
	return steps, true
}

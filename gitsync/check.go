package gitsync

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Findings is the result of a check.
type Findings struct {
	Problems task.Problems
	// Reserved are the edits that only a person may make.
	Reserved task.Problems
	// Restarts are the edits that give a task another run, or a recurring schedule. An agent makes them by command, where the brake counts them.
	Restarts task.Problems
	// Added are the tasks that are new. Only a clone with a database, which can admit them, lists them.
	Added []task.Task
	// Tasks is how many valid task files were read.
	Tasks int
}

// Check validates the files in dir, and writes nothing. With a base, it
// reports the faults that base already had as warnings.
func Check(ctx context.Context, dir, base string, clock func() time.Time) (Findings, error) {
	cl := &Clone{clock: clock}
	if base == "" {
		return cl.checkApart(ctx, git.Hash{}, folderSource(dir), nil)
	}
	var err error
	cl.repo, err = git.Open(dir)
	if err != nil {
		return Findings{}, task.Invalid("--base needs the board's git repository: %v", err)
	}
	defer func() { _ = cl.repo.Close() }()
	out, err := cl.repo.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", base+"^{commit}")
	if err != nil {
		return Findings{}, task.Invalid("--base %s is no commit here; fetch it first", base)
	}
	return cl.checkApart(ctx, plumbing.NewHash(strings.TrimSpace(string(out))), folderSource(dir), nil)
}

// CheckStaged validates what a commit is about to bring. If an agent is
// committing, it also refuses what only a person may do. The clone may be
// Unopened: then, and off the board's branch, all of HEAD is read first.
func (cl *Clone) CheckStaged(ctx context.Context, staged []git.Change, isAgent func(config.Policy) bool) (Findings, error) {
	if len(staged) == 0 {
		return Findings{}, nil
	}
	_, head, err := cl.repo.Head()
	if err != nil {
		return Findings{}, err
	}
	if cl.repo.Merging() {
		isAgent = nil // a merge brings other people's decisions
	}
	if i := slices.IndexFunc(staged, isPolicy); i >= 0 && staged[i].New.IsZero() {
		p := task.Problem{Path: config.PolicyFile, Line: 1, Cause: "without it a clone is no board", Fix: "keep it: git checkout HEAD -- " + config.PolicyFile}
		return Findings{Problems: task.Problems{p}}, nil
	}
	s := cl.stagedSource(head, staged)

	var found Findings
	indexed := false
	if cl.store != nil {
		err = cl.store.Rehearse(func(inner *store.Tx) error {
			tx, err := cl.beginAtTip(ctx, inner, false)
			indexed = err == nil && tx.Tip == head
			if !indexed {
				return nil
			}
			found, err = cl.check(ctx, tx, head, s, isAgent)
			return err
		})
	}
	if !indexed {
		found, err = cl.checkApart(ctx, head, s, isAgent)
	}
	if isAgent == nil {
		found.Added = nil // they are not the committer's
	}
	return found, err
}

// CheckFiles validates saved files as if they were committed on top of the
// tip. A file with no content is deleted.
func (cl *Clone) CheckFiles(ctx context.Context, files map[string][]byte) (found Findings, err error) {
	var changes []git.Change
	for path, data := range files {
		c := git.Change{Path: path}
		if data != nil {
			c.New = git.BlobHash(data)
		}
		changes = append(changes, c)
	}
	err = cl.store.Rehearse(func(inner *store.Tx) error {
		tx, err := cl.beginAtTip(ctx, inner, false)
		if err != nil {
			return err
		}
		s := cl.stagedSource(tx.Tip, changes)
		committed := s.read
		s.read = func(path string, blob git.Hash) ([]byte, error) {
			if data, ok := files[path]; ok {
				return data, nil
			}
			return committed(path, blob)
		}
		found, err = cl.check(ctx, tx, tx.Tip, s, nil)
		return err
	})
	return found, err
}

func (cl *Clone) checkApart(ctx context.Context, base git.Hash, s source, isAgent func(config.Policy) bool) (found Findings, err error) {
	scratch, err := store.Scratch()
	if err != nil {
		return found, err
	}
	defer func() { _ = scratch.Close() }()
	err = scratch.Rehearse(func(inner *store.Tx) error {
		tx, err := cl.begin(inner)
		if err == nil && !base.IsZero() {
			// A newer policy at the base must not stop the commit that takes it back.
			err = newImporter(ctx, cl, tx, cl.commitSource(git.Hash{}, base)).run(nil)
			if errors.Is(err, config.ErrNewer) {
				err = nil
			}
		}
		if err == nil {
			found, err = cl.check(ctx, tx, base, s, isAgent)
		}
		return err
	})
	return found, err
}

// check imports the source and reports its warnings and the faults that it brings on top of base.
func (cl *Clone) check(ctx context.Context, tx *Tx, base git.Hash, s source, isAgent func(config.Policy) bool) (found Findings, err error) {
	before, err := faults(tx)
	if err != nil {
		return found, err
	}
	// The policy that is being changed does not decide who may change what.
	policy := tx.Policy
	im := newImporter(ctx, cl, tx, s)
	im.shown = &shownResults{tx: tx, before: map[task.ID][]string{}}
	im.inspect = func(was task.Task, v version) {
		found.Problems = append(found.Problems, cl.formatFaults(policy, tx, base, was, v)...)
		found.inspect(tx, was, v, policy.People)
		if was.ID == "" && cl.store != nil {
			found.Added = append(found.Added, v.task)
		}
	}
	if err := im.run(nil); err != nil {
		return found, err
	}
	found.Problems = append(found.Problems, policyFormatFaults(policy, tx.Policy)...)
	found.Reserved = slices.Concat(found.Reserved, im.shown.edits, guardPolicy(policy, tx.Policy))
	if barred := slices.Concat(found.Reserved, found.Restarts); len(barred) > 0 && isAgent != nil && isAgent(policy) {
		found.Problems = append(found.Problems, barred...)
	}
	after, err := faults(tx)
	old := map[[2]string]bool{}
	for _, p := range before {
		old[[2]string{p.Path, p.Cause}] = true
	}
	for i, p := range after {
		after[i].Warning = old[[2]string{p.Path, p.Cause}]
	}
	found.Problems = slices.Concat(after, found.Problems, im.warnings)
	slices.SortStableFunc(found.Problems, func(a, b task.Problem) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) })
	return found, err
}

// inspect adds what there is to say of one valid file.
func (found *Findings) inspect(tx *Tx, was task.Task, v version, people []string) {
	found.Tasks++
	at := func(key task.Key, cause, fix string) task.Problem {
		return task.Problem{Path: v.task.Path, Line: v.file.Line(key), Cause: cause, Fix: fix}
	}
	for _, warning := range task.Warnings(v.task, tx.Facts) {
		p := at("when", warning, "check its schedule and this machine's clock")
		p.Warning = true
		found.Problems = append(found.Problems, p)
	}
	refusal := guard(tx, was, v, people)
	switch {
	case refusal != nil:
		found.Reserved = append(found.Reserved, at("status", refusal.Error(), "undo this edit"))
	case restarts(was, v, tx.Facts):
		cause := "an agent cannot start " + string(was.ID) + " again by editing its file"
		found.Restarts = append(found.Restarts, at("status", cause, "undo this edit, and use `taskboard reopen` or `taskboard update`"))
	case v.task.When.Recurring() && v.task.When != was.When && !v.task.Marks.Status.Closed():
		cause := "an agent cannot give " + string(v.task.ID) + " a recurring schedule in its file"
		found.Restarts = append(found.Restarts, at("when", cause, "undo this edit, and use `taskboard create` or `taskboard update`"))
	}
}

func faults(tx *Tx) (problems task.Problems, err error) {
	files, err := tx.FaultyFiles()
	for _, f := range files {
		problems = append(problems, f.Faults()...)
	}
	return problems, err
}

// CheckAmend refuses an amend of a write-back, which would put a person's
// change under its author's name and lose its receipt. A rebase may amend any commit.
func CheckAmend(ctx context.Context, repo *git.Repo) error {
	branch, head, err := repo.Head()
	if err != nil || branch == "" || head.IsZero() {
		return err
	}
	commit, _, err := repo.Entry(ctx, head)
	last := eventOf(commit)
	if err != nil || !byBoard(last) {
		return err
	}
	return task.Conflict("cannot amend: the last commit is the board's record of %q by %s; commit without --amend", last.Subject, last.Author)
}

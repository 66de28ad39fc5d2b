package gitsync

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/taskfile"
)

func isPolicy(c git.Change) bool { return c.Path == config.PolicyFile }

// changes reads the policy if that has changed, and lists the other paths to import.
func (im *importer) changes() ([]git.Change, error) {
	before := im.tx.Rules
	changes, err := im.source.changes()
	if err != nil || im.reread {
		return im.compare(before)
	}
	at := slices.IndexFunc(changes, isPolicy)
	if at < 0 {
		return changes, nil
	}
	if changes[at].Old.IsZero() || changes[at].New.IsZero() {
		return im.compare(before)
	}
	im.newPolicy = true
	if err := im.policy(changes[at]); err != nil {
		return nil, err
	}
	if affectsFiles(before, im.tx.Rules) {
		return im.compare(before)
	}
	return slices.Concat(changes[:at], changes[at+1:]), nil
}

// compare is changes, by a look at every path. before are the rules by which the stored files were read.
func (im *importer) compare(before board.Rules) ([]git.Change, error) {
	files, err := im.source.all()
	if err != nil {
		return nil, err
	}
	stored, err := im.tx.Files()
	if err != nil {
		return nil, err
	}
	blobs := make(map[string]git.Hash, len(stored))
	for _, f := range stored {
		blobs[f.Path] = f.Blob
	}
	if at := slices.IndexFunc(files, isPolicy); at >= 0 && !im.newPolicy {
		im.newPolicy = files[at].New != blobs[config.PolicyFile]
		if err := im.policy(files[at]); err != nil {
			return nil, err
		}
	}
	var unchanged []git.Change
	changes := files[:0]
	for _, c := range files {
		c.Old = blobs[c.Path]
		delete(blobs, c.Path)
		switch {
		case isPolicy(c):
		case c.Old == c.New:
			unchanged = append(unchanged, c)
		default:
			changes = append(changes, c)
		}
	}
	changes = append(changes, im.affected(unchanged, before)...)
	slices.SortFunc(changes, func(a, b git.Change) int { return cmp.Compare(a.Path, b.Path) })
	for _, path := range slices.Sorted(maps.Keys(blobs)) {
		changes = append(changes, git.Change{Path: path, Old: blobs[path]})
	}
	return changes, nil
}

// policy takes in the policy file. A faulty one leaves the last valid one in force.
func (im *importer) policy(c git.Change) error {
	text, problems, err := im.read(c)
	if err != nil {
		return err
	}
	if problems == nil {
		_, problems, err = config.ParsePolicy(text)
		if err != nil {
			return err
		}
	}
	im.warn(problems)
	meta, err := im.tx.Meta()
	if err != nil {
		return err
	}
	if _, had := meta[store.Policy]; problems.Err() == nil || !had || im.tx.PolicyFault != nil {
		if err := im.tx.SetMeta(store.Policy, string(text)); err != nil {
			return err
		}
		im.tx.Rules, err = rulesOf(string(text))
		if err != nil {
			return err
		}
		im.clone.obey(im.tx)
	}
	return im.tx.SaveFile(store.File{Path: c.Path, Blob: c.New, Broken: problems.Faults()})
}

// affected picks, of the task files that have not changed, those that the
// policy now in force reads differently from the one before, or no longer takes for tasks.
func (im *importer) affected(unchanged []git.Change, before board.Rules) []git.Change {
	if im.reread || before.Policy.Format != im.tx.Policy.Format {
		return unchanged
	}
	alike := before.Context().Equal(im.tx.Context())
	if !alike && im.clone.repo != nil {
		im.clone.repo.SortForReading(unchanged)
	}
	return slices.DeleteFunc(unchanged, func(c git.Change) bool {
		return im.tx.Policy.IsTask(c.Path) && (alike || im.readsAlike(c, before.Context()))
	})
}

// readsAlike parses a file under both policies, which costs far less than storing it again.
func (im *importer) readsAlike(c git.Change, before taskfile.Context) bool {
	data, unread, err := im.read(c)
	if err != nil || unread != nil {
		return false
	}
	old, oldProblems := taskfile.Parse(c.Path, data, before)
	file, problems := taskfile.Parse(c.Path, data, im.tx.Context())
	// A check warns of a schedule that never meets the market's hours.
	return !file.Spec.OnlyWhenMarketOpen && reflect.DeepEqual(old, file) && slices.Equal(oldProblems, problems)
}

// affectsFiles reports whether an edit of the policy can change what any other file means.
func affectsFiles(before, now board.Rules) bool {
	return before.Policy.Format != now.Policy.Format || !before.Context().Equal(now.Context()) || !before.Policy.IgnoresAlike(now.Policy)
}

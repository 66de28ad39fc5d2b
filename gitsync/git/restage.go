package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// `git commit` reads the index before it locks it. If a landing fits in between,
// git writes the old index back and fails, and the next commit would revert the
// landing. landedFile, in a work tree's git folder, lists what to look for.
const landedFile = "taskboard-landed"

const (
	// staleWindow is how long after a landing an old entry is taken for that
	// accident. Pre-commit follows it at once; a later one is the person's wish.
	staleWindow = 10 * time.Second
	landedLimit = 1 << 20
	// Time, the entry before and after, its skip flag, the commit's blob, the file's, and the path.
	landedFormat = "%d %s %o %s %t %s %s %q\n"
)

// remember does its best: without it Restage misses a repair, and no more.
func (r *Repo) remember(c checkout, sites []*site) {
	path := filepath.Join(c.gitDir, landedFile)
	info, err := os.Stat(path)
	if err == nil && (info.Size() > landedLimit || time.Since(info.ModTime()) > staleWindow) {
		_ = os.Remove(path)
	}
	var lines []byte
	for _, s := range sites {
		if next := s.nextEntry; next != s.entry {
			lines = fmt.Appendf(lines, landedFormat, time.Now().UnixMilli(), s.entry.Version.Hash,
				uint32(next.Version.Mode), next.Version.Hash, next.Skip, s.New.blob(), s.nextFile.hash(), s.Path)
		}
	}
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err == nil {
		_, _ = f.Write(lines)
		_ = f.Close()
	}
}

// landed is what the recent landings did at one path.
type landed struct {
	replaced     []Hash
	entry        indexEntry
	commit, file Hash
}

// outdates reports whether now is an entry that the landings replaced, while
// the committed blob and the file are as they left them. An entry that agrees
// with the file is the person's: they have staged their edit or deletion.
func (l landed) outdates(now indexEntry, committed, file Hash) bool {
	return !now.Unmerged && now.Version.Hash != l.entry.Version.Hash && slices.Contains(l.replaced, now.Version.Hash) &&
		committed == l.commit && file == l.file && now.Version.Hash != file
}

func (c checkout) recentlyLanded() map[string]landed {
	path := filepath.Join(c.gitDir, landedFile)
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()) > staleWindow {
		return nil
	}
	data, _ := os.ReadFile(path)
	recent := map[string]landed{}
	for _, line := range slices.Backward(slices.Collect(strings.Lines(string(data)))) {
		var at int64
		var entry indexEntry
		var before, after, commit, file, name string
		if _, err := fmt.Sscanf(line, landedFormat, &at, &before, &entry.Version.Mode, &after, &entry.Skip, &commit, &file, &name); err != nil {
			continue
		}
		if time.Since(time.UnixMilli(at)) > staleWindow {
			break
		}
		l, ok := recent[name]
		if !ok {
			entry.Version.Hash = plumbing.NewHash(after)
			l = landed{entry: entry, commit: plumbing.NewHash(commit), file: plumbing.NewHash(file)}
		}
		l.replaced = append(l.replaced, plumbing.NewHash(before))
		recent[name] = l
	}
	return recent
}

// Restage, called from a hook, stages again what a landing of the last few
// seconds staged and git then dropped by writing back a stale index. It acts only
// where HEAD and the file are as the landing left them and the entry is the very
// one that it replaced. It returns those paths, also if staging them fails.
func (r *Repo) Restage(ctx context.Context) (paths []string, err error) {
	c := checkout{r.Dir, r.GitDir}
	recent := c.recentlyLanded()
	if len(recent) == 0 {
		return nil, nil
	}
	index, err := readIndex(ctx, r.Dir, r.commitIndex(), slices.Collect(maps.Keys(recent)))
	if err != nil {
		return nil, err
	}
	_, head, err := r.Head()
	if err != nil {
		return nil, err
	}
	var repairs []indexSwap
	for path, l := range recent {
		now := index[path]
		if now.Version.Hash == l.entry.Version.Hash {
			continue
		}
		committed, err := r.File(head, path)
		if err != nil {
			return nil, err
		}
		file, err := c.readFile(path)
		if err == nil && l.outdates(now, committed, file.hash()) {
			repairs = append(repairs, indexSwap{path, now, l.entry})
			paths = append(paths, path)
		}
	}
	if len(repairs) == 0 {
		return nil, nil
	}
	slices.Sort(paths)
	w, err := startIndexWriter(r.Dir, r.commitIndex())
	if err != nil {
		return paths, err
	}
	return paths, w.finish(repairs)
}

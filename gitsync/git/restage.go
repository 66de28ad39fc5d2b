package git

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/google/renameio/v2"
)

// `git commit` reads the index before it locks it. If a landing fits in between,
// git writes the old index back and fails, and the next commit would revert the
// landing, however much later it is made. landedFile, in a work tree's git
// folder, lists what to look for until the index has been seen to have it.
const landedFile = "taskboard-landed"

const (
	// staleWindow is how long after a landing git may still write an older index back.
	staleWindow = 10 * time.Second
	// landedLimit is the size from which a landing shortens the file. A commit always does.
	landedLimit = 256 << 10
	// Time, the entry before and after, its skip flag, the commit's blob, the file's, and the path.
	landedFormat = "%d %s %o %s %t %s %s %q\n"
)

// remember does its best: without it Restage misses a repair, and no more.
func (c checkout) remember(sites []*site) {
	path := filepath.Join(c.gitDir, landedFile)
	info, err := os.Stat(path)
	if err == nil && info.Size() > landedLimit {
		// The oldest line must be well past the window, or a busy board would do this at each landing.
		_ = c.forgetSettled(context.Background(), 3*staleWindow)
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

// landed is what the remembered landings did at one path.
type landed struct {
	replaced     []Hash
	entry        indexEntry
	commit, file Hash
	last         time.Time
}

// lostFrom reports whether now is an entry that the landings replaced.
func (l landed) lostFrom(now indexEntry) bool {
	return !now.Unmerged && now.Version.Hash != l.entry.Version.Hash && slices.Contains(l.replaced, now.Version.Hash)
}

// outdates reports whether now is stale: the landings replaced it, and the committed blob and the file are as they left them.
// A new file may have been edited since. An entry that agrees with the file is the person's: they have staged their edit or deletion.
func (l landed) outdates(now indexEntry, committed, file Hash) bool {
	return l.lostFrom(now) && committed == l.commit && (file == l.file || now.Version.none()) && now.Version.Hash != file
}

// parseLanded reads one line of landedFile. The path is empty if it cannot.
func parseLanded(line string) (path string, l landed) {
	var at int64
	var before, after, commit, file string
	if _, err := fmt.Sscanf(line, landedFormat, &at, &before, &l.entry.Version.Mode, &after, &l.entry.Skip, &commit, &file, &path); err != nil {
		return "", landed{}
	}
	l.entry.Version.Hash, l.replaced = plumbing.NewHash(after), []Hash{plumbing.NewHash(before)}
	l.commit, l.file, l.last = plumbing.NewHash(commit), plumbing.NewHash(file), time.UnixMilli(at)
	return path, l
}

func (c checkout) recentlyLanded() map[string]landed {
	data, _ := os.ReadFile(filepath.Join(c.gitDir, landedFile))
	recent := map[string]landed{}
	for line := range strings.Lines(string(data)) {
		path, l := parseLanded(line)
		l.replaced = append(recent[path].replaced, l.replaced...)
		recent[path] = l
	}
	delete(recent, "")
	return recent
}

// forgetSettled drops what the work tree's own index has and can no longer lose,
// if the oldest line has at least that age. No other landing may be under way.
func (c checkout) forgetSettled(ctx context.Context, age time.Duration) error {
	name := filepath.Join(c.gitDir, landedFile)
	f, err := os.Open(name)
	if absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	// After `archive` it has megabytes, which each landing would else read.
	first, _ := bufio.NewReader(f).ReadString('\n')
	_, oldest := parseLanded(first)
	if first == "" || time.Since(oldest.last).Abs() < age {
		return nil
	}
	data, _ := os.ReadFile(name)
	recent := c.recentlyLanded()
	index, err := readIndex(ctx, c.dir, c.index(), slices.Collect(maps.Keys(recent)))
	if err != nil {
		return err
	}
	var kept []byte
	for line := range strings.Lines(string(data)) {
		path, l := parseLanded(line)
		if time.Since(l.last).Abs() < staleWindow || recent[path].lostFrom(index[path]) {
			kept = append(kept, line...)
		}
	}
	return renameio.WriteFile(name, kept, 0o666, renameio.WithTempDir(c.gitDir))
}

// Restage, called from a hook after BeginCommit, stages again what a landing staged and git
// then dropped by writing back a stale index. It acts only where the entry is the very one
// that the landing replaced: see outdates. It returns those paths, also if staging them fails.
func (r *Repo) Restage(ctx context.Context) (paths []string, err error) {
	c := checkout{r.Dir, r.GitDir}
	paths, err = r.restage(ctx, c)
	if err != nil {
		return paths, err
	}
	return paths, c.forgetSettled(ctx, staleWindow)
}

func (r *Repo) restage(ctx context.Context, c checkout) (paths []string, err error) {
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
		if !l.lostFrom(now) {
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
	w := newIndexWriter(r.Dir, r.commitIndex())
	if err := w.startGit(); err != nil {
		return paths, err
	}
	return paths, w.finish(repairs)
}

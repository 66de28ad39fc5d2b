package gitsync

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
)

// paths chooses where tasks' files go, on top of a commit.
type paths struct {
	repo *git.Repo
	tip  git.Hash
	// taken holds the paths that it has given out, in lower case.
	taken map[string]bool
	// folders remembers folderOf's answers: one look reads a tree that can have every task in it.
	folders map[string]folder
}

// A folder is what is known of one that a file is to go in.
type folder struct {
	committed bool
	// obstacle names the file or symbolic link, committed or not, that stands in its place or a parent's.
	obstacle string
}

func newPaths(repo *git.Repo, tip git.Hash) paths {
	return paths{repo: repo, tip: tip, taken: map[string]bool{}, folders: map[string]folder{".": {committed: true}}}
}

func (p paths) folderOf(wanted string) folder {
	name := path.Dir(wanted)
	f, known := p.folders[name]
	if known {
		return f
	}
	f.obstacle = p.folderOf(name).obstacle
	info := p.onDisk(name)
	found, isFolder, _ := p.repo.Lookup(p.tip, name)
	if f.obstacle == "" && (info != nil && !info.IsDir() || found && !isFolder) {
		f.obstacle = name
	}
	f.committed = isFolder
	p.folders[name] = f
	return f
}

// barred refuses a path that has an obstacle: no commit could hold it, and all later ones would wait.
func (p paths) barred(wanted string) error {
	obstacle := p.folderOf(wanted).obstacle
	if obstacle == "" {
		return nil
	}
	return task.Invalid("%q is a file or a link and not a folder; rename that", obstacle)
}

func (p paths) committed(name string) bool {
	if !p.folderOf(name).committed {
		return false
	}
	found, _, _ := p.repo.Lookup(p.tip, name)
	return found
}

// onDisk is nil if the work tree has nothing of that name.
func (p paths) onDisk(name string) os.FileInfo {
	info, _ := os.Lstat(filepath.Join(p.repo.Dir, name))
	return info
}

// free gives the wanted path or, if that is taken, one like it. A file whose folder cannot be made goes to the top.
func (p paths) free(wanted string, id task.ID) string {
	if p.barred(wanted) != nil {
		wanted = path.Base(wanted)
	}
	return p.first(wanted, id, p.committed)
}

// first gives out the first choice of path that is neither taken nor in use.
func (p paths) first(wanted string, id task.ID, inUse func(string) bool) string {
	name := wanted
	for n := 0; p.taken[strings.ToLower(name)] || inUse(name); n++ {
		name = otherName(wanted, id, n)
	}
	p.taken[strings.ToLower(name)] = true
	return name
}

// otherName is the nth choice of path for a task whose first is taken.
func otherName(wanted string, id task.ID, n int) string {
	return strings.TrimSuffix(wanted, path.Ext(wanted)) + "-" + task.Digest(string(id), fmt.Sprint(n))[:6] + ".md"
}

// Place gives each row, whose path is where its file is to move, a name that no other file has there, committed or not.
func (v View) Place(rows []store.Row) error {
	p := newPaths(v.clone.repo, v.Tip)
	for i, row := range rows {
		if err := p.barred(row.Path); err != nil {
			return fmt.Errorf("cannot move %s to %s: %w", row.ID, row.Path, err)
		}
		rows[i].Path = p.first(row.Path, row.ID, func(name string) bool { return p.onDisk(name) != nil || p.committed(name) })
	}
	return nil
}

package board

import (
	"os"
	"path/filepath"

	"taskboard/gitsync/git"
	"taskboard/store/config"
	"taskboard/store/task"
)

// DefaultDir is where `init` puts a board.
const DefaultDir = "SharedWorkspace/tasks"

// Find gives the absolute path of the board: the one in `given` if that is
// set, else the nearest one from the current folder upwards. From a linked
// work tree of a code repository it searches again from the main work tree.
func Find(given string) (string, error) {
	start, err := filepath.Abs(given)
	if err != nil {
		return "", err
	}
	if given != "" {
		if dir := boardIn(start); dir != "" {
			return dir, nil
		}
		return "", task.Invalid("%s is no board: it has no %s", given, config.PolicyFile).
			Mended(task.Remedy{Means: task.ByMakingBoard, Value: given, Effect: "makes it one"})
	}
	for _, from := range []func(string) string{filepath.Clean, mainWorkTree} {
		for _, parent := range upwards(from(start)) {
			if dir := boardIn(parent); dir != "" {
				return dir, nil
			}
		}
	}
	return "", task.Invalid("no board here or in a parent folder").Mended(task.Remedy{Means: task.WithBoard})
}

func boardIn(parent string) string {
	for _, name := range []string{".", "tasks", DefaultDir} {
		dir := filepath.Join(parent, name)
		// With an older commit or another branch checked out, the policy may be absent.
		for _, sign := range []string{config.PolicyFile, ".git/taskboard/board.db"} {
			if _, err := os.Stat(filepath.Join(dir, sign)); err == nil {
				return dir
			}
		}
	}
	return ""
}

// upwards lists a folder and its parents.
func upwards(dir string) (dirs []string) {
	for dir != "" {
		dirs = append(dirs, dir)
		if dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dirs
}

// enclosing opens the nearest repository that holds dir, or returns nil.
func enclosing(dir string) *git.Repo {
	for _, parent := range upwards(dir) {
		if repo, err := git.Open(parent); err == nil {
			return repo
		}
	}
	return nil
}

// mainWorkTree gives the place in the main work tree that matches dir in a linked one, or "".
func mainWorkTree(dir string) string {
	repo := enclosing(dir)
	if repo == nil {
		return ""
	}
	defer func() { _ = repo.Close() }()
	inside, err := filepath.Rel(repo.Dir, dir)
	if repo.GitDir == repo.CommonDir || err != nil {
		return ""
	}
	return filepath.Join(filepath.Dir(repo.CommonDir), inside)
}

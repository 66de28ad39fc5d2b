package api

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/store/config"
	"taskboard/store/task"
)

// DefaultDir is where `init` puts a board.
const DefaultDir = "SharedWorkspace/tasks"

// Find gives the absolute path of the board: the one in `given` if that is
// set, else the nearest one from the current folder upwards. Within a code
// repository it goes on to that repository's other work trees.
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
			WithRemedy(task.Remedy{Means: task.ByMakingBoard, Value: given, Effect: "makes it one"})
	}
	if dir := nearest(upwards(start)); dir != "" {
		return dir, nil
	}
	found := inOtherWorkTrees(start)
	if len(found) > 1 {
		return "", task.Conflict("this repository's work trees hold several boards: %s; -C DIR or TASKBOARD_DIR names one", strings.Join(found, ", "))
	}
	if len(found) == 1 {
		return found[0], nil
	}
	return "", task.Invalid("no board here or in a parent folder").WithRemedy(task.Remedy{Means: task.WithBoard})
}

// nearest gives the board in the first of these folders that has one, or "".
func nearest(parents []string) string {
	for _, parent := range parents {
		if dir := boardIn(parent); dir != "" {
			return dir
		}
	}
	return ""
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

// inOtherWorkTrees searches from the places that match dir in the other work trees of
// its repository. It gives the main work tree's board, else those of the linked ones.
func inOtherWorkTrees(dir string) (boards []string) {
	common, inside := repositoryOf(dir)
	if common == "" {
		return nil
	}
	if found := nearest(upwards(filepath.Join(filepath.Dir(common), inside))); found != "" {
		return []string{found}
	}
	for _, tree := range linkedWorkTrees(common) {
		// What lies above a linked work tree has nothing to do with the repository.
		parents := slices.DeleteFunc(upwards(filepath.Join(tree, inside)), func(parent string) bool { return len(parent) < len(tree) })
		if found := nearest(parents); found != "" {
			boards = append(boards, found)
		}
	}
	return boards
}

// repositoryOf gives the git folder that all work trees of dir's repository share, or "", and dir's path in its own work tree.
func repositoryOf(dir string) (common, inside string) {
	for _, parent := range upwards(dir) {
		if repo, err := git.Open(parent); err == nil {
			_ = repo.Close()
			inside, _ = filepath.Rel(parent, dir)
			return repo.CommonDir, inside
		}
		// A bare repository is its own git folder.
		if len(linkedWorkTrees(parent)) > 0 {
			return parent, "."
		}
	}
	return "", ""
}

// linkedWorkTrees reads a git folder's worktrees/ID/gitdir files, which gitrepository-layout(5) describes.
func linkedWorkTrees(common string) (trees []string) {
	files, _ := fs.Glob(os.DirFS(common), "worktrees/*/gitdir")
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(common, file))
		if err != nil {
			continue
		}
		dotGit := strings.TrimRight(string(data), "\r\n")
		if !filepath.IsAbs(dotGit) {
			dotGit = filepath.Join(common, filepath.Dir(file), dotGit)
		}
		trees = append(trees, filepath.Dir(dotGit))
	}
	return trees
}

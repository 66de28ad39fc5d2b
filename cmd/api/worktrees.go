package api

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"taskboard/gitsync/git"
)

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

package gitsync

import (
	"os"
	"slices"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/durable"
	"taskboard/store/secret"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Masker masks the secrets of this clone's commands, the web board's token, and those that this process inherited.
func (cl *Clone) Masker() secret.Masker { return cl.MaskerWith(config.Tool{}) }

// MaskerWith also masks those of a command that is not in the settings.
func (cl *Clone) MaskerWith(tool config.Tool) secret.Masker {
	local, _ := cl.Local() // whatever needs the settings says what is wrong with them
	return masker(cl.repo, local, cl.gate.given, slices.Concat(tool.Env, secret.Options(tool.Command))...)
}

func masker(repo *git.Repo, local config.Local, arbiter string, more ...string) secret.Masker {
	pairs := slices.Concat(os.Environ(), more, []string{"arbiter=" + arbiter}, webSecrets(repo).Pairs)
	for name := range local.Repos {
		pairs = append(pairs, copiedSecrets(repo, name)...)
	}
	return local.Masker(pairs)
}

// copiedFile names the file that has the secrets of a repository's copied files. That lies with the other
// secrets, away from where agents work; its name is noted so that a process with another HOME finds it.
func copiedFile(repo *git.Repo, name string) string {
	path, _ := os.ReadFile(repo.Home("copied", task.Digest(name))) // none has been copied yet
	return string(path)
}

func copiedSecrets(repo *git.Repo, name string) []string {
	return config.Secrets{File: copiedFile(repo, name)}.Loaded().Pairs
}

// RememberSecrets has every process of this clone mask the KEY=VALUE pairs of the files copied
// into a repository's work trees. With only, it forgets those that it knew before.
func (cl *Clone) RememberSecrets(name string, pairs []string, only bool) error {
	known := copiedSecrets(cl.repo, name)
	all := make([]string, len(pairs))
	for i, pair := range pairs {
		all[i] = strings.ToValidUTF8(pair, "")
	}
	if !only {
		all = append(all, known...)
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	if slices.Equal(all, known) {
		return nil
	}
	stored := config.Secrets{File: copiedFile(cl.repo, name)}
	if len(all) == 0 {
		stored.Discard()
		return os.RemoveAll(cl.Home("copied", task.Digest(name)))
	}
	local, err := cl.Local()
	if err != nil {
		return err
	}
	stored, err = config.StoreSecretsAs("copied-"+task.Digest(local.Clone, name), all)
	if err != nil {
		return err
	}
	return durable.Replace(cl.Home("copied", task.Digest(name)), []byte(stored.File))
}

// StagedLeaks gives a fault for each line with a secret that a run or a named
// actor is about to commit. What git's user commits is their own business.
func StagedLeaks(repo *git.Repo, c board.Caller, staged []git.Change) (faults task.Problems) {
	if repo.Merging() || c.Name == "" && c.Run == "" {
		return nil // a merge brings what is committed already
	}
	local, _ := config.LoadLocal(repo.Home("local.yaml")) // whatever needs the settings says what is wrong with them
	m := masker(repo, local, "")
	for _, change := range staged {
		data, _ := repo.Blob(change.New, taskfile.MaxSize) // a deleted file has none
		faults = append(faults, Leaks(repo, m, change.Path, change.Old, data)...)
	}
	return faults
}

// Leaks gives a fault for each line with a secret that a file has gained since its version `old`.
func Leaks(repo *git.Repo, m secret.Masker, path string, old git.Hash, data []byte) (faults task.Problems) {
	if m.Mask(string(data)) == string(data) {
		return nil
	}
	before, _ := repo.Blob(old, taskfile.MaxSize) // a new file has none
	known := strings.Split(string(before), "\n")
	for i, line := range strings.Split(string(data), "\n") {
		if m.Mask(line) != line && !slices.Contains(known, line) {
			faults = append(faults, task.Problem{Path: path, Line: i + 1, Cause: "this line holds a secret", Fix: "write " + secret.Mark + " in its place"})
		}
	}
	return faults
}

package testscript

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"taskboard/store/task"
)

// expectPromisesKept holds a finished shop to all that the board promises about code.
func (s *shop) expectPromisesKept() {
	s.Helper()
	if faults := s.read("../faults"); faults != "" {
		s.Errorf("the agents report:\n%s", faults)
	}
	s.expectTestedLandings()
	s.expectAgentsWorkKept()
	s.expectPersonsWorkKept()
	s.expectTidy()
	s.expectSound()
	s.expectSameAfterRebuild()
}

// expectTestedLandings runs the tests again on every commit that the board put on the target,
// and wants one such commit for each done task and none for any other.
func (s *shop) expectTestedLandings() {
	s.Helper()
	audit := s.in("../audit")
	s.code.must("git", "clone", "-q", ".", audit.dir)
	audit.write(".env", "")
	landed := map[string][]string{}
	for line := range strings.Lines(audit.must("git", "log", "--format=%H %an %(trailers:key=Task,valueonly,separator=%x20)")) {
		fields := strings.Fields(line)
		commit, author := fields[0], fields[1]
		if len(fields) == 2 && author == "pat" {
			continue
		}
		if len(fields) != 3 || !strings.HasPrefix(author, "coder") {
			s.Errorf("neither the person's commit nor an agent's landing: %s", line)
			continue
		}
		id := fields[2]
		landed[id] = append(landed[id], commit)
		audit.must("git", "checkout", "-q", commit)
		if r := audit.run("sh", "test.sh"); r.code != 0 {
			s.Errorf("%s landed as %s, which fails its tests: %s", id, commit, r.stdout)
		}
		if strings.Contains(audit.read("list.txt"), "<<<<<<<") {
			s.Errorf("%s landed conflict markers in %s", id, commit)
		}
		changed := strings.Fields(audit.must("git", "show", "--format=", "--name-only", "--no-renames"))
		foreign := func(path string) bool { return path != "list.txt" && !strings.HasSuffix(path, id) }
		if slices.ContainsFunc(changed, foreign) || !slices.Contains(changed, "notes/"+id) {
			s.Errorf("%s landed changes to %q", id, changed)
		}
	}
	for _, id := range s.ids {
		t := ask[shopTask](s.world, "show", id)
		switch {
		case hopeless(id) && t.Status != task.Done && landed[id] == nil:
		case !hopeless(id) && t.Status == task.Done && slices.Equal(landed[id], []string{t.Landed}):
		default:
			s.Errorf("%s is %+v, and the target has %q", id, t, landed[id])
		}
	}
}

// expectAgentsWorkKept wants each run's line on the target or, if the task has failed, on its branch.
// It also wants one folder for each task, under the test's own state folder.
func (s *shop) expectAgentsWorkKept() {
	s.Helper()
	state, err := filepath.EvalSymlinks(s.path("../state"))
	noError(s, err)
	notes, folders, owners := map[string][]string{}, map[string]string{}, map[string]string{}
	for line := range strings.Lines(s.read("../journal")) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		id, note, folder := fields[0], fields[1], fields[2]
		if notes[id] == nil {
			branch := "main"
			if hopeless(id) {
				branch = "taskboard/" + id
			}
			notes[id] = strings.Fields(s.code.run("git", "show", branch+":notes/"+id).stdout)
			if owners[folder] != "" || !strings.HasPrefix(folder, state+"/") {
				s.Errorf("%s worked in %s, last used by %q", id, folder, owners[folder])
			}
			folders[id], owners[folder] = folder, id
		}
		if !slices.Contains(notes[id], note) {
			s.Errorf("%s: the work of run %s is lost; there is %q", id, note, notes[id])
		}
		if folders[id] != folder {
			s.Errorf("%s moved from %s to %s", id, folders[id], folder)
		}
	}
}

func (s *shop) expectPersonsWorkKept() {
	s.Helper()
	s.person.expectFiles()
	subjects := strings.Split(s.code.must("git", "log", "--format=%s", "main"), "\n")
	for _, subject := range s.person.subjects {
		if !slices.Contains(subjects, subject) {
			s.Errorf("the person's commit %q is lost", subject)
		}
	}
	// An agent's work in a commit of the person's would be on the target untested.
	if swept := s.code.must("git", "log", "--author=pat", "--grep=^By hand", "--oneline", "--name-status", "--", "notes", "features", "migrations"); swept != "" {
		s.Errorf("the person's commits carry or undo the agents' work:\n%s", swept)
	}
	want := slices.Concat([]string{"start"}, s.person.listed, slices.DeleteFunc(slices.Clone(s.ids), func(id string) bool { return !strings.HasPrefix(id, "clash-") }))
	if got := strings.Fields(s.code.read("list.txt")); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		s.Errorf("list.txt has %q, not %q", got, want)
	}
	if behind := s.code.must("git", "status", "--porcelain", "--", "notes", "features", "migrations", "list.txt"); behind != "" {
		s.Errorf("the person's checkout has not followed:\n%s", behind)
	}
}

// expectTidy wants no branch or folder of a done task, no lock, and a sound repository.
func (s *shop) expectTidy() {
	s.Helper()
	for _, branch := range strings.Fields(s.code.must("git", "for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/taskboard")) {
		if !hopeless(branch) {
			s.Errorf("the branch of %s is left behind", branch)
		}
	}
	for line := range strings.Lines(s.read("../journal")) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if _, err := os.Stat(fields[2]); err == nil && !hopeless(fields[0]) {
			s.Errorf("%s is left behind", fields[2])
		}
	}
	if locks := s.code.must("find", ".git", "-name", "*.lock", "-not", "-path", "*/taskboard*/*.lock"); locks != "" {
		s.Errorf("locks are left behind:\n%s", locks)
	}
	s.code.must("git", "fsck", "--strict", "--no-dangling")
}

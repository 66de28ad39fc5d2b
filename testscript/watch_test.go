package testscript

import (
	"strings"
	"testing"
)

// A wrapper around git is the editor that saves again at the worst moment.
func TestWatchKeepsASaveMadeWhileItCommits(t *testing.T) {
	t.Parallel()
	file := func(title, priority string) string {
		return "---\nid: a\ntitle: " + title + "\n\npriority: " + priority + "\n---\n"
	}
	for name, again := range map[string]string{"partly undone": file("Old", "5"), "undone": file("Old", "1")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newBoard(t)
			w.write("a.md", file("Old", "1"))
			w.commit("Add")
			w.write("../again", again)
			// The author is looked up after the files are read and before they land.
			w.write("../bin/git", "#!/bin/sh\ncase \"$*\" in *user*author*) [ ! -e ../again ] || mv ../again a.md;; esac\nPATH=${PATH#*:} exec git \"$@\"\n")
			w.write("a.md", file("New", "5"))
			serve := w.with("PATH="+w.path("../bin")+":"+w.must("printenv", "PATH")).command("taskboard", "serve", "--watch")
			noError(t, serve.Start())
			defer func() { _, _ = serve.Process.Kill(), serve.Wait() }()
			if !eventually(func() bool { return strings.Contains(w.must("git", "log", "--format=%s"), "edit a: New") }) {
				t.Fatal("the first save was not committed")
			}
			if got := w.read("a.md"); got != again {
				t.Fatalf("the second save became\n%s", got)
			}
			if !eventually(func() bool { return w.must("git", "log", "--format=%s", "-2") == "edit a: Old\nedit a: New" }) {
				t.Error("the second save was not committed")
			}
		})
	}
}

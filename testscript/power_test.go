package testscript

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var everyCut = flag.Bool("power.all", false, "try every state that a power cut can leave, not a sample")

// A cutKind says in which folders names have reached the disk before their sync. No unsynced content has.
type cutKind struct {
	name  string
	ahead *regexp.Regexp
}

// intentAhead loses the record from which a recovery would complete a landing.
var intentAhead = cutKind{"the board's own folder ahead", regexp.MustCompile(`\.git/taskboard$`)}

var cutKinds = []cutKind{
	{"only what was synced", regexp.MustCompile(`^/`)},
	{"all names ahead", regexp.MustCompile(``)},
	{"branches ahead", regexp.MustCompile(`\.git/refs/heads`)},
	{"the person's files ahead", regexp.MustCompile(`^(ws/tasks|shop)(/[^.].*)?$`)},
}

// neverTorn matches the files whose content must be durable before their name: a person's files and index, refs, settings and secrets.
var neverTorn = regexp.MustCompile(`^(ws/tasks|shop)/([^.].*|\.taskboard\.yaml|\.git/(index|config|refs/.*|objects/.*|hooks/.*|taskboard/(local\.yaml|web-token)))$|^home/`)

// A cut is one state that the disk could be left in.
type cut struct {
	name  string
	files image
	// answers counts the HTTP answers of success so far.
	answers int
	// told says that the world has just learnt something.
	told bool
}

// A recording is a story that has been run once, under strace.
type recording struct {
	world
	story  powerStory
	before image
	calls  []systemCall
	// edits is the person's uncommitted work on the board.
	edits string
}

func record(t *testing.T, story powerStory) recording {
	needStrace(t)
	w := newWorld(t)
	dir, err := filepath.EvalSymlinks(w.dir)
	noError(t, err)
	w.dir = dir
	w = w.with("XDG_CONFIG_HOME="+w.path("home/config"), "XDG_CACHE_HOME="+w.path("home/cache"), "XDG_STATE_HOME="+w.path("home/state"),
		"XDG_DATA_HOME="+w.path("home/data"), "TMPDIR="+w.path("tmp"), "OUT="+w.path(elsewhere), crashClock(0))
	w.write(elsewhere+"/ran", "")
	w.write("tmp/.keep", "")
	r := recording{world: w, story: story}
	script := story.script
	if !story.noBoard {
		r.edits = preparePowerBoard(w, story.prepare)
		script = "cd ws/tasks\n" + script
	}
	r.before = w.readImage()
	r.calls = w.trace(script)
	return r
}

// cuts replays the trace without the syncs of the paths that lost matches, and gives each distinct state once.
func (r recording) cuts(lost *regexp.Regexp) (cuts []cut, d *disk) {
	d = newDisk(r.world, r.before, lost)
	seen := map[string]bool{}
	moment := func(what string, told bool) {
		if r.story.from != "" && d.find(r.path(elsewhere+"/"+r.story.from)) == nil {
			d.torn = nil
			return
		}
		for i, kind := range slices.Concat(cutKinds, r.story.moreKinds) {
			files := d.image(kind.ahead, false)
			key := fmt.Sprint(files.digest(), d.answers)
			if !seen[key] && (i < 2 || !r.story.personsGit) {
				seen[key] = true
				cuts = append(cuts, cut{what + ", with " + kind.name, files, d.answers, told && i < 2})
			}
		}
	}
	for _, c := range r.calls {
		d.follow(c, moment)
	}
	moment("at the end", true)
	return cuts, d
}

// expectFaithful wants the model, with nothing lost, to be the real disk. Else the trace has missed something.
func (r recording) expectFaithful(d *disk) {
	model, actual := d.image(cutKinds[1].ahead, true), r.readImage()
	both := maps.Clone(model)
	maps.Copy(both, actual)
	for name := range both {
		if (model[name].inode == nil) != (actual[name].inode == nil) || model[name].data != actual[name].data {
			r.Fatalf("the trace does not account for %s: it gives %.80q, and the disk has %.80q", name, model[name].data, actual[name].data)
		}
	}
}

// complaints takes the place of a test, to collect what its checks find.
type complaints struct {
	testing.TB
	found []string
}

func (c *complaints) Errorf(format string, args ...any) {
	c.found = append(c.found, fmt.Sprintf(format, args...))
}

func (c *complaints) Fatalf(format string, args ...any) {
	c.Errorf(format, args...)
	panic(c)
}

// try starts the machine again after a cut, and says what is wrong.
func (r recording) try(c cut) (faults []string) {
	r.restore(c.files)
	tb := &complaints{TB: r.TB}
	defer func() {
		if cause := recover(); cause != nil && cause != tb {
			panic(cause)
		}
		faults = tb.found
	}()
	a := afterCut{r.in("ws/tasks"), c}
	a.TB = tb
	for _, text := range r.story.committed {
		said, text, _ := strings.Cut(text, ": ")
		if a.said(said) {
			a.must("git", "grep", "-qF", text, "main")
		}
	}
	a.must("taskboard", "list")
	r.story.verify(a)
	a.must("taskboard", "create", "After the cut", "--id", "after")
	a.must("git", "grep", "-q", "^id: after$", "main")
	a.expectSound()
	if now := a.uncommitted(); now != r.edits {
		a.Errorf("the person's uncommitted work was\n%s\nand is\n%s", r.edits, now)
	}
	return nil
}

// afterCut is the board's folder when the power is back.
type afterCut struct {
	world
	cut
}

// outside reads a file that no cut touches, as it is now.
func (a afterCut) outside(name string) string { return a.read("../../" + elsewhere + "/" + name) }

// said reports whether the script had written to a file by the time of the cut.
func (a afterCut) said(name string) bool { return a.files[elsewhere+"/"+name].data != "" }

// expectOnce wants something to be there once if it was acknowledged, and never twice.
func (a afterCut) expectOnce(what string, count int, acknowledged bool) {
	if count > 1 || acknowledged && count != 1 {
		a.Errorf("%s is there %d times; acknowledged: %t", what, count, acknowledged)
	}
}

// TestPowerCuts runs each story under strace, and replays the trace on a model in which content lasts once its file is
// synced, and a name once its folder is. The program must recover on the disks that a cut could leave. To show that the
// checks can fail, it also takes kinds of sync out of the trace in turn, and wants each to be missed.
func TestPowerCuts(t *testing.T) {
	t.Parallel()
	for _, story := range powerStories() {
		t.Run(story.name, func(t *testing.T) {
			t.Parallel()
			r := record(t, story)
			cuts, d := r.cuts(nil)
			r.expectFaithful(d)
			for _, name := range d.torn {
				if neverTorn.MatchString(name) {
					t.Errorf("%s got its name before its content was synced", name)
				}
			}
			tried, failed := 0, 0
			for i, c := range cuts {
				if !*everyCut && !c.told && i%story.stride != 0 {
					continue
				}
				tried++
				if faults := r.try(c); faults != nil {
					t.Errorf("cut %d, %s:\n%s", i, c.name, strings.Join(faults, "\n"))
					failed++
				}
				if failed == 3 {
					break
				}
			}
			t.Logf("tried %d of %d states", tried, len(cuts))
			if !t.Failed() {
				r.expectEachSyncMissed()
			}
		})
	}
}

// expectEachSyncMissed takes syncs out of the trace, and wants the checks to notice.
func (r recording) expectEachSyncMissed() {
	for _, needed := range r.story.needs {
		cuts, _ := r.cuts(regexp.MustCompile(needed))
		// Most losses show at the end.
		slices.Reverse(cuts)
		if !slices.ContainsFunc(cuts, func(c cut) bool { return r.try(c) != nil }) {
			r.Errorf("nothing went wrong without the syncs of %s", needed)
		}
	}
}

package migrate

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

type files map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func (f files) write(t *testing.T, dir string) string {
	t.Helper()
	for name, text := range f {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(text), 0o666))
	}
	return dir
}

func contents(t *testing.T, dir string) files {
	t.Helper()
	found := files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var raw []byte
			raw, err = os.ReadFile(filepath.Join(dir, name))
			found[name] = string(raw)
		}
		return err
	}))
	return found
}

// read migrates the files, and holds the plan to what every plan promises.
func read(t *testing.T, format, path string, f files) Plan {
	t.Helper()
	dir := f.write(t, t.TempDir())
	plan, err := readSource(format, filepath.Join(dir, path), options{TZ: "Europe/Berlin"})
	must(t, err)
	equal(t, "the source afterwards", contents(t, dir), f)
	sound(t, plan)
	return plan
}

// sound checks that each draft survives its file, and follows its blockers.
func sound(t interface{ Fatalf(string, ...any) }, plan Plan) {
	seen := map[string]bool{}
	for _, d := range plan.Drafts {
		raw := taskfile.Render(d.File())
		parsed, problems := taskfile.Parse(string(d.ID)+".md", raw, taskfile.Context{})
		if err := problems.Err(); err != nil {
			t.Fatalf("%s is refused: %v", d.ID, err)
		}
		if diff := parsed.Spec.Diff(d.Spec); diff != nil || parsed.ID != d.ID || !reflect.DeepEqual(parsed.Comments, d.Comments) {
			t.Fatalf("%s changes in its file (%v):\n%.2000s", d.ID, diff, raw)
		}
		for _, blocker := range d.Spec.BlockedBy {
			if !seen[strings.ToLower(string(blocker))] {
				t.Fatalf("%s does not follow its blocker %s", d.ID, blocker)
			}
		}
		id := strings.ToLower(string(d.ID))
		if seen[id] {
			t.Fatalf("the id %s is repeated", d.ID)
		}
		seen[id] = true
	}
}

func titled(t *testing.T, plan Plan, title string) Draft {
	t.Helper()
	for _, d := range plan.Drafts {
		if d.Spec.Title == title {
			return d
		}
	}
	t.Fatalf("no draft is titled %q in %+v", title, plan)
	return Draft{}
}

func says(t *testing.T, notes []Note, phrases ...string) {
	t.Helper()
	var all strings.Builder
	for _, n := range notes {
		all.WriteString(n.Source + ": " + n.Message + "\n")
	}
	contains(t, all.String(), phrases...)
}

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%.3000s", phrase, text)
		}
	}
}

func TestBadSourcesAreInvalid(t *testing.T) {
	dir := files{"prose.md": "Hello.\n", "broken.json": "{\n\"agents\": [,\n", "other.json": `{"name": "x"}`, "empty/.keep": ""}.write(t, t.TempDir())
	for _, c := range []struct{ format, path, zone, want string }{
		{"jira", ".", "", `unknown format "jira"`},
		{"scheduler", "other.json", "Mars/Base", "Mars/Base"},
		{"scheduler", "absent", "", "no such file"},
		{"scheduler", "broken.json", "", "line 2 is not JSON"},
		{"scheduler", "other.json", "", `no "agents" list`},
		{"beads", "empty", "", "bd export"},
		{"beads", "prose.md", "", "prose.md:1: it is not JSON"},
		{"tasks-json", "absent", "", "no such file"},
		{"tasks-json", "empty", "", "no task_N.json"},
		{"tasks-json", "other.json", "", "neither id nor subject"},
		{"backlog-md", "empty", "", "no task"},
		{"backlog-md", "prose.md", "", "no frontmatter"},
	} {
		_, err := readSource(c.format, filepath.Join(dir, c.path), options{TZ: c.zone})
		if !errors.Is(err, task.ErrInvalid) {
			t.Fatalf("%v: got %v", c, err)
		}
		contains(t, err.Error(), c.want)
	}
}

func TestHowAndWhereFilesAreSavedChangesNothing(t *testing.T) {
	drafts := func(format, path string, f files, save func(string) string) []Draft {
		saved := files{}
		for name, text := range f {
			saved[name] = save(text)
		}
		plan := read(t, format, path, saved)
		for i := range plan.Drafts {
			plan.Drafts[i].Source = ""
		}
		return plan.Drafts
	}
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(windows(text))
		must(t, err)
		return encoded
	}
	for _, c := range []struct {
		format, path string
		source       files
	}{
		{"scheduler", "config.json", settings()}, {"tasks-json", ".", numbered()}, {"backlog-md", ".", garden()}, {"beads", ".", export()},
	} {
		want := drafts(c.format, c.path, c.source, strings.Clone)
		equal(t, c.format+" with BOM and CRLF", drafts(c.format, c.path, c.source, windows), want)
		equal(t, c.format+" in UTF-16", drafts(c.format, c.path, c.source, utf16), want)
	}
}

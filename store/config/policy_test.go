package config

import (
	"errors"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"taskboard/store/task"
)

const fullPolicy = `format: 1
branch: board/live
timezone: Europe/Berlin
people: ["ada", "Zoë Lee"]
lead: ada
market: tse
markets:
  TSE:
    timezone: Asia/Tokyo
    hours: [09:00-11:30, 12:30-15:30]
    closed: [2027-01-11]
    early: {2027-01-12: "11:30"}
limits:
  depth: 3
  tasks_per_run: 10
  failures: 2
  lease: 1d
  timeout: 1h30m
ignore: ["*.draft.md", "!keep.draft.md"]
legacy_config: ../old.json
arbiter: "012"
`

func clean(t testing.TB, text string) Policy {
	t.Helper()
	p, problems, err := ParsePolicy([]byte(text))
	if err != nil || problems != nil {
		t.Fatalf("%v %v in\n%s", err, problems, text)
	}
	return p
}

func TestPolicyDefaults(t *testing.T) {
	want := Policy{Branch: "main", Zone: time.UTC, Limits: Limits{8, 50, 5, 8, 1, 2 * time.Hour, 30 * time.Minute, 2 * time.Minute}}
	for _, text := range []string{"", "# nothing\n", "---\n", "format:\nbranch:\npeople: ~\nlimits:\n  depth:\n", string(NewPolicy("", ""))} {
		got := clean(t, text)
		want.Format = got.Format // TestPolicyFormat has it
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v", text, got)
		}
	}
}

func TestFullPolicy(t *testing.T) {
	p := clean(t, fullPolicy)
	got := []any{p.Branch, p.Zone.String(), p.People, p.Lead, p.Market, p.Limits, p.LegacyConfig, p.Arbiter}
	want := []any{"board/live", "Europe/Berlin", []string{"ada", "Zoë Lee"}, "ada", "TSE", Limits{3, 10, 2, 8, 1, 24 * time.Hour, 90 * time.Minute, 2 * time.Minute}, "../old.json", "012"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	if !p.IsPerson("ZOË LEE") || !p.IsPerson("Zoe\u0308 Lee") || !p.IsPerson("@Ada") || p.IsPerson("crawler") || p.IsPerson("") {
		t.Error("IsPerson is wrong")
	}
	tse, err := p.Markets.Get(p.Market)
	if err != nil {
		t.Fatal(err)
	}
	open := tse.NextOpen(time.Date(2027, 1, 10, 0, 0, 0, 0, time.UTC))
	if !open.Equal(time.Date(2027, 1, 12, 0, 0, 0, 0, time.UTC)) || tse.IsOpen(open.Add(4*time.Hour)) {
		t.Errorf("the closed day or the early close is lost: opens %v", open)
	}
}

func TestPolicyAsPeopleWriteIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(fullPolicy)
	if err != nil {
		t.Fatal(err)
	}
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(fullPolicy) }
	const people = `["ada", "Zoë Lee"]`
	for name, text := range map[string]string{
		"BOM and CRLF":    "\ufeff" + edit("\n", "\r\n"),
		"UTF-16":          utf16,
		"fences":          "\n---\n" + fullPolicy + "---\n",
		"no quotes":       edit(`"`, ""),
		"@ in brackets":   edit(people, "[@ada,@Zoë Lee] # mail @ada!", "lead: ", "lead: @"),
		"@ in a block":    edit(people, "\n  - @ada\n  - '@Zoë Lee'"),
		"no brackets":     edit(people, "ada, Zoë Lee", "[2027-01-11]", "2027-01-11", "[09:00-11:30, 12:30-15:30]", "09:00-11:30, 12:30-15:30"),
		"no commas":       edit(people, "@ada @Zoë Lee"),
		"key spelling":    edit("tasks_per_run", "tasksPerRun", "legacy_config", "Legacy-Config", "timezone", "Time Zone"),
		"ignore as lines": edit(`["*.draft.md", "!keep.draft.md"]`, "|\n  # drafts\n  *.draft.md\n  !keep.draft.md"),
	} {
		if got := clean(t, text); !reflect.DeepEqual(got, clean(t, fullPolicy)) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestPolicyProblems(t *testing.T) {
	for text, want := range map[string]string{
		"format: 0":                              `2: unknown format "0"`,
		"branch: --force":                        `2: "--force" is not a branch name`,
		"branch: [a, b]":                         `2: "branch" takes one value`,
		"timezone: europe/berlin":                `2: timezone: unknown time zone "europe/berlin"; write Europe/Berlin`,
		"market: MOON":                           `2: unknown market "MOON"`,
		"people: [human]":                        `2: "human" cannot be a name`,
		"people:\n  - name: ada":                 `3: "people" takes a list`,
		"lead: ada, grace":                       "2: there is more than one lead",
		"branch: main\nBranch: dev":              `3: duplicate key "Branch", first on line 2`,
		"people: &p [a]\nlead: *p":               "2: YAML anchors and aliases",
		"limits:\n  depth: 0":                    `3: depth cannot be "0"`,
		"limits:\n  lease: 30":                   `3: lease: "30" is not a length of time`,
		"limits: 5":                              "2: limits does not hold keys",
		"limits:\n  dept: 1":                     `3: warning: unknown key "dept"; write depth`,
		"colour: red":                            `2: warning: unknown key "colour"`,
		"timzone: UTC":                           `2: warning: unknown key "timzone"; write timezone`,
		"arbitre: team":                          `2: unknown key "arbitre"; write arbiter`,
		"peopel: ada":                            `2: unknown key "peopel"; write people`,
		"notify: [curl, secret]":                 `2: "notify" would define a command`,
		"Agents: {a: {command: [secret]}}":       `2: "Agents" would define a command`,
		"arbiter: postgres://u:secret@db/x":      "2: arbiter must be the board's name",
		"arbiter: host=db password=secret":       "2: arbiter must be the board's name",
		"arbiter:postgres://u:secret@db: x":      `2: unknown key "arbiter"`,
		"ignore: ['[a']":                         `2: "[a" is not a gitignore pattern`,
		"markets:\n  LSE:\n    close: x":         `4: unknown key "close"; write closed`,
		"markets:\n  LSE:\n    open:\n    - 5.1": `5: "5.1" is not a date`,
		"markets:\n  TSE:\n    days: Mon":        `3: market "TSE" is not built in`,
		"limits:\n\tdepth: 1":                    "3: the line is indented with a tab",
		"lead:\u00a0ada\nbranch: dev":            "2: a no-break space",
		"```yaml\nlead: ada\n```":                "2: the settings are inside a Markdown code fence",
		"people: [ada\n\nlead: ada":              "2: bad YAML",
		"branch: main\n---\nlead: ada":           "3: a second YAML document",
		"<<<<<<< HEAD\nlead: a":                  "2: the file has conflict markers",
		"lead: Zo\xeb":                           "2: the text is not Unicode",
		strings.Repeat("#", maxSize):             "1: the file is larger than 256 KiB",
	} {
		p, problems, err := ParsePolicy([]byte("# policy\n" + text + "\n"))
		if err != nil || len(problems) != 1 || !strings.HasPrefix(problems[0].String(), PolicyFile+":"+want) || strings.Contains(problems[0].String(), "secret") {
			t.Errorf("%.50q: got %v %v, want %s", text, problems, err, want)
		}
		p.Markets = defaultPolicy().Markets
		if !reflect.DeepEqual(p, defaultPolicy()) {
			t.Errorf("%.50q: the bad key has no default: %+v", text, p)
		}
	}
}

func TestAFaultSparesOtherKeys(t *testing.T) {
	p, problems, _ := ParsePolicy([]byte("timezone: Mars\nbranch: dev\nmarket: B\nmarkets:\n  A: {days: Mon}\n  B: {timezone: UTC, hours: 00:00-24:00}\n"))
	if len(problems.Faults()) != 2 || p.Branch != "dev" || p.Market != "B" {
		t.Errorf("got %+v, %v", p, problems)
	}
}

func TestNewerPolicy(t *testing.T) {
	_, problems, err := ParsePolicy([]byte("agents: x\nformat: 3\n"))
	if !errors.Is(err, ErrNewer) || !strings.Contains(err.Error(), "upgrade taskboard") || problems != nil {
		t.Errorf("got %v, %v", err, problems)
	}
}

func TestNewPolicyReadsBack(t *testing.T) {
	for _, branch := range []string{"main", "null", "012", "team/#1", `a"b`, "!x@y", "größe"} {
		if p := clean(t, string(NewPolicy(branch, "Etc/GMT+2"))); p.Branch != branch || p.Zone.String() != "Etc/GMT+2" {
			t.Errorf("%q came back as %q in %v", branch, p.Branch, p.Zone)
		}
	}
	_, examples, _ := strings.Cut(string(NewPolicy("", "")), "\n\n")
	if p := clean(t, strings.ReplaceAll("\n"+examples, "\n# ", "\n")); !p.IsPerson(p.Lead) || p.Market != "NYSE" || p.IsTask("notes/a.md") {
		t.Errorf("the examples gave %+v", p)
	}
}

func TestBranchNamesAgreeWithGit(t *testing.T) {
	for _, name := range []string{"main", "a/b", "a@b", "ü", "a.lock.b", "", "HEAD", "-a", ".a", "a/.b", "a.", "a..b", "a//b", "a/", "/a", "a.lock/b", "a b", "a\tb", "a~", "a^", "a:", "a?", "a*", "a[", `a\b`, "a@{b"} {
		git := exec.CommandContext(t.Context(), "git", "check-ref-format", "--branch", name)
		git.Dir = t.TempDir()
		if want := git.Run() == nil; isBranch(name) != want {
			t.Errorf("isBranch(%q) is not %v", name, want)
		}
	}
}

func TestIsTask(t *testing.T) {
	p := clean(t, "ignore:\n- notes/\n- ./top.md\n- *.draft.md\n- !keep.draft.md\n- docs/**/old.md\n- v[!0-9].md\n")
	for want, paths := range map[bool]string{
		true:  "a.md A.MD deep/er/a.md readme-first.md readme.md/a.md notes.md sub/top.md keep.draft.md v1.md",
		false: "a.txt md README.md sub/Readme.MD AGENTS.md claude.md GEMINI.md .a.md sub/.#a.md .github/a.md sub/.trash/a.md notes/a.md sub/notes/a.md top.md x.draft.md docs/a/b/old.md vx.md",
	} {
		for path := range strings.FieldsSeq(paths) {
			if p.IsTask(path) != want {
				t.Errorf("IsTask(%q) is not %v", path, want)
			}
		}
	}
}

func TestValidName(t *testing.T) {
	for _, name := range []string{"crawler", "GPT-5.1_mini", "7"} {
		if err := ValidName(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{"", "Human", "new", "taskboard", "@a", "a b", "a/b", "new:a", "..", "-f", "é", strings.Repeat("a", 65)} {
		if err := ValidName(name); !errors.Is(err, task.ErrInvalid) {
			t.Errorf("ValidName(%q) = %v", name, err)
		}
	}
}

func BenchmarkParsePolicy(b *testing.B) {
	for name, text := range map[string]string{"new": string(NewPolicy("main", "Europe/Berlin")), "full": fullPolicy} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				clean(b, text)
			}
		})
	}
}

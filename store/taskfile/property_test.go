package taskfile

import (
	"flag"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

// TestMain seeds the properties. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func anyText() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.StringN(0, 4, -1), rapid.SampledFrom([]string{
		"\n", "\n", "\n\n", " ", "  ", "\t", "\r", "word", "null", "012", "yes", "#", " # ", ": ", ",", "- ", "|", "> ", `"`, "'", `\`, "[", "]", "{", "}", "*a", "&a",
		"\n---\n", "\n```\n", "\n~~~", "\n<<<<<<< a\n", "\n=======\n", "\n>>>>>>> b", "\n\\<<<<<<<", "&#32;", "&#59;", "-->", "\u2028", "\u0085", "\u00a0", bom, "\x1b",
		"\n## Comments\n", "\n" + heading + "\n", "\n\\" + heading + "\n", "\n" + writeComment(comment(1, task.KindResult, "x")), "\nstatus: done\n",
	}))
	return rapid.Map(rapid.SliceOfN(piece, 0, 6), func(pieces []string) string { return tidy(strings.Join(pieces, "")) })
}

func anyTime() *rapid.Generator[time.Time] {
	return rapid.Map(rapid.Int64Range(0, 40), func(n int64) time.Time {
		if n == 0 {
			return time.Time{}
		}
		return time.Unix(1_800_000_000+n*4001, 0).UTC()
	})
}

// drawSpec draws a definition whose keys are valid in any combination.
func drawSpec(t *rapid.T) task.Spec {
	from := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "value") }
	line := func() string { return strings.ReplaceAll(anyText().Draw(t, "line"), "\n", " ") }
	title := line()
	if isBlank(title) {
		title = "x"
	}
	s := set("title", title, "type", from("", "approval", "human_input"), "priority", from("", "1", "5"),
		"assignee", from("", "human", "new:a", "Jo O'Neil"), "catchUp", from("", "no"), "market", from("", "LSE"),
		"require_approval", from("", "yes"), "acceptance", anyText().Draw(t, "acceptance"), "blocked_by", from("", "012", "a,null", "null,b,a"),
		"labels", line(), "parent", from("", "-1"), "timeout", from("", "90m"), "verify", from("", "no"), "job_type", line(),
		"body", anyText().Draw(t, "body")).Spec
	s.Created, s.Expires = anyTime().Draw(t, "created"), anyTime().Draw(t, "expires")
	s.When = rapid.SampledFrom([]schedule.When{
		{}, {Kind: schedule.At, Value: "2027-01-05 09:00", TZ: "Asia/Tokyo"}, {Kind: schedule.Cron, Value: "*/5 1,2 * * *", TZ: "UTC"},
	}).Draw(t, "when")
	return s
}

func drawMarks(t *rapid.T) task.Marks {
	small := rapid.IntRange(0, 2)
	return task.Marks{
		Status: rapid.SampledFrom(task.Statuses()).Draw(t, "status"), Round: small.Draw(t, "round"), Step: small.Draw(t, "step"),
		Spent: anyTime().Draw(t, "spent"), Floor: anyTime().Draw(t, "floor"), Again: rapid.Bool().Draw(t, "again"), Fails: small.Draw(t, "fails"),
		Attempts: small.Draw(t, "attempts"), NotBefore: anyTime().Draw(t, "not before"),
		Holder: anyText().Draw(t, "holder"), Clone: anyText().Draw(t, "clone"), Run: task.RunID(anyText().Draw(t, "run")),
	}
}

func drawComments(t *rapid.T, prefix string) []task.Comment {
	var comments []task.Comment
	for _, n := range rapid.SliceOfNDistinct(rapid.IntRange(1, 9), 0, 3, rapid.ID).Draw(t, "comments") {
		c := comment(n, rapid.SampledFrom([]task.CommentKind{task.KindComment, task.KindResult, "new kind"}).Draw(t, "kind"), anyText().Draw(t, "text"))
		c.ID, c.Author = prefix+c.ID, anyText().Draw(t, "author")
		comments = append(comments, c)
	}
	return comments
}

func drawFile(t *rapid.T) File {
	f := File{ID: "t-1", Spec: drawSpec(t), Status: rapid.SampledFrom(task.Statuses()).Draw(t, "typed"), Reason: anyText().Draw(t, "reason"), Comments: drawComments(t, "")}
	if rapid.Bool().Draw(t, "marked") {
		f.Marks = drawMarks(t)
	}
	return f
}

func drawPatch(t *rapid.T, prefix string) Patch {
	keys := slices.DeleteFunc(slices.Clone(specKeys), func(k task.Key) bool { return k == keyMarketOpen })
	p := Patch{Keys: rapid.SliceOfN(rapid.SampledFrom(keys), 0, 3).Draw(t, "keys"), Spec: drawSpec(t), Comments: drawComments(t, prefix)}
	if rapid.Bool().Draw(t, "marked") {
		p.Marks, p.Reason = drawMarks(t), anyText().Draw(t, "reason")
	}
	return p
}

func drawSaved(t *rapid.T) string {
	text := example
	if rapid.Bool().Draw(t, "rendered") {
		text = string(Render(drawFile(t)))
	}
	return savedAs()[rapid.SampledFrom([]string{"LF", "CRLF", "CR", "BOM", "UTF-16BE"}).Draw(t, "form")](text)
}

func TestRenderedFilesReadBack(t *testing.T) {
	trailingBlanks := regexp.MustCompile(`(?m)[ \t]+$`)
	rapid.Check(t, func(t *rapid.T) {
		f := drawFile(t)
		data := Render(f)
		equal(t, mustParse(t, data), f)
		equal(t, mustParse(t, trailingBlanks.ReplaceAll(data, nil)).Comments, f.Comments)

		var strict struct{ Title, Acceptance string }
		equal(t, yaml.Load([]byte(strings.Split(string(data), "\n---\n")[0]), &strict), nil)
		equal(t, []string{strict.Title, strings.TrimSuffix(strict.Acceptance, "\n")}, []string{f.Spec.Title, f.Spec.Acceptance})
	})
}

func TestSetReadsWhatShowGives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSpec(t)
		back := task.Spec{When: s.When}
		for _, key := range slices.Clone(specKeys) {
			if key != keyWhen {
				equal(t, Set(&back, key, Show(s, key), Context{}), nil)
			}
		}
		equal(t, back, s)
	})
}

func TestApplyDoesWhatItSaysOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, p := drawSaved(t), drawPatch(t, "new-")
		want := mustParse(t, data)
		want.Spec, want.Comments = want.Spec.With(p.Spec, p.Keys...), append(want.Comments, p.Comments...)
		if p.Marks.Status != "" {
			want.Marks, want.Status, want.Reason = p.Marks, p.Marks.Status, p.Reason
		}
		once := mustApply(t, data, p)
		equal(t, mustParse(t, once), want)
		equal(t, mustApply(t, once, p), once)
	})
}

func TestAnEditChangesOnlyItsOwnLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, p := drawSaved(t), drawPatch(t, "")
		p.Marks, p.Comments = task.Marks{}, nil
		p.Keys = slices.DeleteFunc(p.Keys, func(k task.Key) bool { return k == keyBody })
		// Every line but those of the keys, and the remarks that they leave behind.
		others := func(data string) (kept []string) {
			text, _, _ := decode([]byte(data))
			fences, own := 0, false
			for line := range strings.Lines(text) {
				if name, _, _ := strings.Cut(line, ":"); fences < 2 && line[0] != ' ' && (!isBlank(line) || !own) {
					own = slices.Contains(p.Keys, task.Key(name))
				}
				if strings.HasPrefix(line, fence) {
					fences++
				}
				if fences == 2 || !own && line[0] != '#' && !isBlank(line) {
					kept = append(kept, line)
				}
			}
			return kept
		}
		result := mustApply(t, data, p)
		equal(t, others(result), others(data))
		before, _, _ := decode([]byte(data))
		after, _, _ := decode([]byte(result))
		for _, remark := range []string{"# 1 low", "# @new", "# absent", "# at |", "# required", "# who goes"} {
			equal(t, strings.Contains(after, remark), strings.Contains(before, remark))
		}
	})
}

// neverClean leaves every text that both sides changed in conflict.
func neverClean(_, _, _ []byte) ([]byte, bool) { return nil, false }

func TestMergeIsSymmetricAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := drawSaved(t)
		edit := func(prefix string) []byte {
			d, old, _ := load("", []byte(mustApply(t, base, drawPatch(t, prefix))), Context{})
			if rapid.Bool().Draw(t, "by hand") {
				d.front.putText(keyStatus, string(rapid.SampledFrom(task.Statuses()).Draw(t, "typed")))
				d.add("A note on "+string(old.Status)+"\n", task.Comment{ID: "n"})
			}
			return d.bytes()
		}
		ours, theirs := edit("o-"), edit("t-")
		merged, conflicts := Merge([]byte(base), ours, theirs, Context{}, neverClean)
		swapped, others := Merge([]byte(base), theirs, ours, Context{}, neverClean)
		equal(t, others, conflicts)

		b, o, th := mustParse(t, base), mustParse(t, ours), mustParse(t, theirs)
		var clashes []string
		for _, key := range o.Spec.Diff(th.Spec) {
			if slices.Contains(b.Spec.Diff(o.Spec), key) && slices.Contains(b.Spec.Diff(th.Spec), key) && !isList(key) && (key != keyCreated || !b.Spec.Created.IsZero()) {
				clashes = append(clashes, string(key))
			}
		}
		equal(t, conflicts, clashes)
		if conflicts != nil {
			return
		}
		got := mustParse(t, merged)
		equal(t, mustParse(t, swapped), got)
		for _, pair := range [][2]File{{o, th}, {th, o}} {
			for _, key := range b.Spec.Diff(pair[0].Spec) {
				if !slices.Contains(b.Spec.Diff(pair[1].Spec), key) {
					equal(t, Show(got.Spec, key), Show(pair[0].Spec, key))
				}
			}
			for _, c := range pair[0].Comments {
				equal(t, slices.Contains(got.Comments, c), true)
			}
		}
		if !reflect.DeepEqual(b, o) && !reflect.DeepEqual(b, th) && got.Marks.Compare(o.Marks.Merge(th.Marks)) < 0 {
			t.Fatalf("the marks went back to %v", got.Marks)
		}
	})
}

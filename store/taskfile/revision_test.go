package taskfile

import (
	"strings"
	"testing"
)

func TestRevisionKeepsTheRestOfAFile(t *testing.T) {
	const plain = "---\ntitle: A\nacceptance: |\n  # revision 8\n---\n# revision 9\n"
	for name, data := range map[string][]byte{
		"LF":     []byte(plain),
		"CRLF":   []byte(withEOL(plain, "\r\n")),
		"UTF-16": encoding{mark: markLittle}.encode(plain),
	} {
		stamped := WithRevision(WithRevision(data, 1), 12)
		if was, now := Revision(data), Revision(stamped); was != 0 || now != 12 {
			t.Errorf("%s: revisions %d and %d, want 0 and 12", name, was, now)
		}
		before, _ := Parse("", data, Context{})
		after, problems := Parse("", stamped, Context{})
		if keys := before.Spec.Diff(after.Spec); keys != nil || problems.Err() != nil {
			t.Errorf("%s: the revision changed %v: %v", name, keys, problems)
		}
		if back := WithRevision(stamped, 0); string(back) != string(data) {
			t.Errorf("%s: without its revision it is %q", name, back)
		}
	}
}

func TestRevisionsNeverConflict(t *testing.T) {
	file := func(keys string, revision int) []byte {
		return WithRevision([]byte("---\ntitle: A\n"+keys+"---\n"), revision)
	}
	for _, c := range []struct{ base, ours, theirs, want int }{
		{0, 0, 1, 1}, {2, 2, 3, 3}, {0, 1, 1, 2}, {2, 3, 5, 6}, {2, 1, 3, 1}, {2, 0, 2, 0},
	} {
		merged, conflicts := Merge(file("", c.base), file("priority: 5\n", c.ours), file("labels: [x]\n", c.theirs), Context{}, nil)
		whole := strings.Contains(string(merged), "priority: 5") && strings.Contains(string(merged), "labels: [x]")
		if conflicts != nil || !whole || Revision(merged) != c.want {
			t.Errorf("%+v: conflicts %v in\n%s", c, conflicts, merged)
		}
	}
}

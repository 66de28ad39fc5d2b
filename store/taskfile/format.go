package taskfile

// A Use is something in a file that a program which knows only format 1 would misread.
type Use struct {
	// What names it in a message, as in "the key `x`".
	What string
	Line int
}

// NeedsFormat2 gives the first such use. This is the one list of them: a
// write-back that makes one raises the policy's format, and pre-commit and
// `check` refuse one that is typed under format 1.
func (f File) NeedsFormat2() (use Use, needed bool) {
	if f.Paged {
		return Use{"a reference to older comments", 1}, true
	}
	return Use{}, false
}

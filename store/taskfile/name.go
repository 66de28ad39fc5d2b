package taskfile

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"taskboard/store/task"
)

// Name gives the file name for a new task, such as research-nvda-8f3a2c91.md.
// It is lower-case ASCII, at most 100 bytes, and never a name that a board
// passes over or that Windows reserves. Ids that differ only in case or
// punctuation may give the same name.
func Name(title string, id task.ID) string {
	words, tail := slug(title, 48), slug(strings.TrimPrefix(string(id), "t-"), 48)
	if words == "" || tail == "" {
		return strings.TrimSuffix("task-"+words+tail, "-") + ".md"
	}
	return words + "-" + tail + ".md"
}

// slug joins as many whole words of text as fit, without their accents.
func slug(text string, limit int) string {
	plain := strings.Map(func(r rune) rune {
		r = unicode.ToLower(r)
		switch {
		case unicode.IsMark(r), r == '\'', r == '’':
			return -1
		case r <= unicode.MaxASCII && isAlnum(r):
			return r
		}
		return ' '
	}, norm.NFKD.String(strings.ReplaceAll(text, "ß", "ss")))
	joined := strings.Join(strings.Fields(plain), "-")
	if len(joined) <= limit {
		return joined
	}
	if end := strings.LastIndexByte(joined[:limit+1], '-'); end > 0 {
		return joined[:end]
	}
	return joined[:limit]
}

package taskfile

import (
	"strings"
	"unicode"

	"taskboard/store/task"
)

// keyInput is written as one quoted line, so that no line of it is a line of the file.
const keyInput task.Key = "input"

// Data is Text for bytes from outside. A control code, which a file would have to spell out at length, becomes U+FFFD too.
func Data(raw []byte) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, Text(raw))
}

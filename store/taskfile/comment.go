package taskfile

import (
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"

	"taskboard/store/task"
)

// A comment is a caption line and a block quote. The caption ends in an HTML
// comment that holds the facts; what a git host shows before it is not read.
const (
	factsOpen = "<!-- taskboard:comment "
	factsShut = " -->"
)

// readCaption gives a comment without its text, if line is a caption.
func readCaption(line string) (c task.Comment, ok bool) {
	if !strings.HasPrefix(line, "**") {
		return c, false
	}
	_, facts, _ := strings.Cut(line, factsOpen)
	facts, ok = strings.CutSuffix(trimEnd(facts), factsShut)
	if !ok {
		return c, false
	}
	c.Kind = task.KindComment
	for fact := range strings.FieldsSeq(facts) {
		name, value, _ := strings.Cut(fact, "=")
		value, err := url.PathUnescape(value)
		switch name {
		case "id":
			c.ID = value
		case "author":
			c.Author = value
		case "kind":
			c.Kind = task.CommentKind(value)
		case "run":
			c.Run = task.RunID(value)
		case "at":
			c.At, err = time.Parse(time.RFC3339, value)
			c.At = c.At.UTC().Truncate(time.Second)
		}
		if err != nil {
			return c, false
		}
	}
	return c, c.ID != "" && c.Kind != task.KindNote
}

func writeComment(c task.Comment) string {
	var b strings.Builder
	fmt.Fprintf(&b, "**%s** · %s · %s %s", literal(c.Author), literal(string(c.Kind)), c.At.UTC().Format("2006-01-02 15:04 UTC"), factsOpen)
	fmt.Fprintf(&b, "id=%s author=%s at=%s kind=%s",
		url.PathEscape(c.ID), url.PathEscape(c.Author), c.At.UTC().Format(time.RFC3339), url.PathEscape(string(c.Kind)))
	if c.Run != "" {
		b.WriteString(" run=" + url.PathEscape(string(c.Run)))
	}
	b.WriteString(factsShut + "\n")
	for line := range strings.SplitSeq(tidy(c.Text), "\n") {
		b.WriteString(strings.TrimSuffix("> "+guardEnd(line), " ") + "\n")
	}
	return b.String()
}

// literal spells a name so that Markdown shows it as it is, on one line.
func literal(name string) string {
	var b strings.Builder
	for _, r := range strings.TrimSpace(name) {
		switch {
		case !unicode.IsPrint(r):
			b.WriteByte(' ')
		case strings.ContainsRune("\\`*_[]<>&~$!", r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	if b.Len() == 0 {
		return "unknown"
	}
	return b.String()
}

// guardEnd writes a blank at the end of a line as a character reference, which
// no editor strips. A line that ends in such a reference itself has its
// semicolon written as one.
func guardEnd(line string) string {
	if strings.HasSuffix(line, " ") || strings.HasSuffix(line, "\t") || unguardEnd(line) != line {
		return fmt.Sprintf("%s&#%d;", line[:len(line)-1], line[len(line)-1])
	}
	return line
}

func unguardEnd(line string) string {
	for _, pair := range [...][2]string{{"&#32;", " "}, {"&#9;", "\t"}, {"&#59;", ";"}} {
		if before, ok := strings.CutSuffix(line, pair[0]); ok {
			return before + pair[1]
		}
	}
	return line
}

// cutQuote takes a comment's text from the block quote that text begins with.
// Blank lines may come first, since Markdown formatters add one.
func cutQuote(text string) (quote, rest string) {
	var b strings.Builder
	rest = text
	for next := text[len(leadingBlankLines(text)):]; strings.HasPrefix(next, ">") && !hasMarker(next, theirsMarker); next = rest {
		var line string
		line, rest = cutLine(next)
		b.WriteString(unguardEnd(strings.TrimPrefix(strings.TrimRight(line[1:], " \t\r\n"), " ")))
		b.WriteByte('\n')
	}
	return tidy(b.String()), rest
}

package taskfile

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"taskboard/store/task"
)

// heading ends the body. Its HTML comment tells it from a heading in the body.
const heading = "## Comments <!-- taskboard -->"

// A block is what stands below the body: the heading, whose Comment is zero, a
// comment, or one paragraph of a person's notes.
type block struct {
	// gap is the blank lines before text.
	gap, text string
	task.Comment
}

func (b block) isHeading() bool { return b.ID == "" }
func (b block) isNote() bool    { return b.Kind == task.KindNote }
func (b block) isComment() bool { return !b.isHeading() && !b.isNote() }

func isHeading(line string) bool {
	rest, ok := strings.CutPrefix(line, heading)
	return ok && isBlank(rest)
}

func startsBlock(line string) bool {
	_, isCaption := readCaption(line)
	return isCaption || isHeading(line)
}

// splitBlocks cuts the text below the frontmatter, which must not end in a
// blank line. Code fences do not hide a heading or a caption: one left open
// in the body would swallow every comment.
func splitBlocks(text string) (body string, blocks []block) {
	end := 0
	for line := range strings.Lines(text) {
		if startsBlock(line) {
			break
		}
		end += len(line)
	}
	body, _ = cutTrailingBlankLines(text[:end])
	for text = text[len(body):]; text != ""; {
		b := block{gap: leadingBlankLines(text)}
		text = text[len(b.gap):]
		line, rest := cutLine(text)
		if c, ok := readCaption(line); ok {
			c.Text, rest = cutQuote(rest)
			b.Comment = c
		} else if !isHeading(line) {
			b.Comment, rest = cutNote(text)
		}
		b.text, text = text[:len(text)-len(rest)], rest
		blocks = append(blocks, b)
	}
	return body, blocks
}

// cutNote takes the paragraph that text begins with. A note is no longer than
// that so that its id outlasts text being added next to it.
func cutNote(text string) (note task.Comment, rest string) {
	end := 0
	for line, fenced := range fencedLines(text) {
		if startsBlock(line) || isBlank(line) && !fenced {
			break
		}
		end += len(line)
	}
	paragraph, _ := cutTrailingBlankLines(text[:end])
	note = task.Comment{Kind: task.KindNote, Text: tidy(unescape(paragraph))}
	// An editor that strips trailing blanks must not make a new note of it.
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(note.Text), " ")))
	note.ID = "n-" + hex.EncodeToString(sum[:8])
	return note, text[len(paragraph):]
}

func commentsOf(blocks []block) []task.Comment {
	var comments []task.Comment
	seen := map[string]bool{}
	for _, b := range blocks {
		if !b.isHeading() && !b.isReference() && !seen[b.ID] && (b.Text != "" || !b.isNote()) {
			comments, seen[b.ID] = append(comments, b.Comment), true
		}
	}
	return comments
}

// add puts a block at the end, under the heading.
func (d *document) add(text string, c task.Comment) {
	if len(d.blocks) == 0 && c.ID != "" {
		d.add(heading+"\n", task.Comment{})
	}
	d.blocks = append(d.blocks, block{gap: d.front.eol, text: withEOL(text, d.front.eol), Comment: c})
}

// dropSurplus removes what a recurring task no longer keeps.
func (d *document) dropSurplus() { d.drop(task.Surplus(commentsOf(d.blocks))) }

// drop removes the comments with these ids.
func (d *document) drop(ids map[string]bool) {
	for i, b := range d.blocks {
		if ids[b.ID] && i+1 < len(d.blocks) && d.blocks[i+1].gap == "" {
			d.blocks[i+1].gap = d.front.eol
		}
	}
	// A comment that stands in for a deleted heading is what ends the body.
	if len(d.blocks) > 0 && ids[d.blocks[0].ID] {
		d.blocks = slices.Insert(d.blocks, 0, block{gap: d.front.eol, text: heading + d.front.eol})
	}
	d.blocks = slices.DeleteFunc(d.blocks, func(b block) bool { return ids[b.ID] })
}

package taskfile

import (
	"bufio"
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/adrg/frontmatter"
)

const fence = "---"

// A document is a file cut into the parts that can be changed one by one.
// Joined in order they are the file's text, byte for byte.
type document struct {
	enc encoding
	// open is everything through the first fence, and shut the second fence.
	open  string
	front mapping
	shut  string
	body  string
	// bodyLine is the line after the second fence.
	bodyLine int
	blocks   []block
	// end is the blank lines after the last text.
	end string
}

// split cuts a file into its parts. If it cannot, the document is nil.
func split(data []byte) (*document, []*fault) {
	if len(data) > MaxSize {
		return nil, []*fault{tooLarge()}
	}
	text, enc, bad := decode(data)
	if bad != nil {
		return nil, []*fault{bad}
	}
	open, front, rest, bad := cutFrontmatter(text)
	if bad != nil {
		if markers := conflictMarkers(text, 1); markers != nil {
			return nil, markers
		}
		return nil, []*fault{bad}
	}
	d := &document{enc: enc, open: open}
	line := 1 + strings.Count(open, "\n")
	d.bodyLine = line + strings.Count(front, "\n") + 1
	d.shut, rest = cutLine(rest)
	rest, d.end = cutTrailingBlankLines(rest)
	d.body, d.blocks = splitBlocks(rest)

	inFront, below := conflictMarkers(front, line), d.conflictsBelow()
	if inFront != nil {
		return nil, append(inFront, below...)
	}
	var faults []*fault
	d.front, faults = splitMapping(front, line, eolOf(open), frontKey)
	return d, append(faults, below...)
}

func tooLarge() *fault {
	return faultf("move long text to another file and name that file in the task", "the task is larger than 1 MiB").at(1)
}

// Left to itself, the library makes a buffer of 4 KB for each file and copies the body: a third of all that an import allocates.
var (
	lineReaders = sync.Pool{New: func() any { return bufio.NewReader(nil) }}
	errCut      = errors.New("the frontmatter has been found")
)

// cutFrontmatter gives the text through the first fence, the YAML, and the
// text from the second fence on.
func cutFrontmatter(text string) (open, front, rest string, bad *fault) {
	start := len(text) - len(strings.TrimLeft(text, " \t\r\n"+bom))
	first, after := cutLine(text[start:])
	open = text[:start+len(first)]
	line := 1 + strings.Count(text[:start], "\n")
	margin := start - strings.LastIndexByte(text[:start], '\n') - 1

	format := frontmatter.NewFormat(fence, fence, func(yaml []byte, _ any) error {
		front, rest = after[:len(yaml)], after[len(yaml):]
		return errCut
	})
	lines := lineReaders.Get().(*bufio.Reader)
	defer lineReaders.Put(lines)
	lines.Reset(strings.NewReader(coverIndentedFences(text[start:], margin)))
	_, err := frontmatter.MustParse(lines, nil, format)
	switch {
	case trimEnd(first) != fence:
		return "", "", "", faultf("begin it with the three lines `---`, `title: ...` and `---`, or list it under `ignore` in .taskboard.yaml if it is not a task",
			"the file has no frontmatter").at(1)
	case !errors.Is(err, errCut):
		return "", "", "", faultf("add a line `---`, not indented, after the last key", "the frontmatter is never closed").at(line)
	}
	if isOversize(front) {
		return "", "", "", faultf("move long text into the body", "the frontmatter is larger than 64 KiB").at(line)
	}
	return open, front, rest, nil
}

// isOversize holds a frontmatter to its limit, toward which a plan's steps and the line of the input do not count.
func isOversize(front string) bool {
	size := len(front)
	if size > maxFrontmatter {
		stepsLine := regexp.MustCompile(`(?mi)^([ \t]*)steps *:.*\n`)
		if at := stepsLine.FindStringSubmatchIndex(front); at != nil {
			size -= at[1] - at[0] + extent(front[at[1]:], at[3]-at[2])
		}
		for line := range strings.Lines(front) {
			if strings.HasPrefix(strings.TrimSpace(line), string(keyInput)+":") {
				size -= len(line)
			}
		}
	}
	return size > maxFrontmatter
}

// coverIndentedFences overwrites each `---` that is indented by more than margin.
// It is text in a block scalar, which the library would take for the fence.
func coverIndentedFences(text string, margin int) string {
	at := 0
	var covered []byte
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == fence && len(indentOf(line)) > margin {
			covered = append(append(covered, text[len(covered):at+len(indentOf(line))]...), '#')
		}
		at += len(line)
	}
	return string(covered) + text[len(covered):]
}

func (d *document) conflictsBelow() []*fault {
	faults := conflictMarkers(d.body, d.bodyLine)
	line := d.bodyLine + strings.Count(d.body, "\n")
	for _, b := range d.blocks {
		line += strings.Count(b.gap, "\n")
		if b.isNote() {
			faults = append(faults, conflictMarkers(b.text, line)...)
		}
		line += strings.Count(b.text, "\n")
	}
	return faults
}

// setBody replaces the body with text as it is to stand in the file.
func (d *document) setBody(text string) {
	if text == "" {
		d.body = ""
		return
	}
	d.body = leadingBlankLines(d.body) + withEOL(text, d.front.eol)
	if len(d.blocks) > 0 && d.blocks[0].gap == "" {
		d.blocks[0].gap = d.front.eol
	}
}

func (d *document) bytes() []byte {
	var b strings.Builder
	add := func(part string) {
		// The part that used to end the file may have no line end.
		if part != "" && b.Len() > 0 && !strings.HasSuffix(b.String(), "\n") {
			b.WriteString(d.front.eol)
		}
		b.WriteString(part)
	}
	add(d.open)
	add(d.front.text())
	add(d.shut)
	add(d.body)
	for i, block := range d.blocks {
		// A caption that has lost its quote would adopt a quote in a note.
		if i > 0 && d.blocks[i-1].isComment() && !strings.Contains(d.blocks[i-1].text, "\n>") && strings.HasPrefix(block.text, ">") {
			add(">" + d.front.eol)
		}
		add(block.gap)
		add(block.text)
	}
	add(d.end)
	return d.enc.encode(b.String())
}

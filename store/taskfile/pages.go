package taskfile

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"taskboard/store/task"
)

const (
	// maxFiled is how many bytes of comments a task's file holds. It leaves
	// room to merge the comments of clones that have been apart.
	maxFiled = MaxSize / 4
	// MaxPage is the size of the largest page: MaxSize, then a comment of
	// MaxSize that quoting has made four times as long.
	MaxPage = 8 * MaxSize

	pagesPrefix = ".comments/task-"
	// kindOlder marks the reference to the pages, which has a comment's form but is none.
	kindOlder task.CommentKind = "older"
	// OriginPrefix begins the id of the comment that says where a task was
	// imported from. That one stays in the file, where the next import looks for it.
	OriginPrefix = "origin-"
)

// A Page is a file of comments that have left their task's file. The board
// never changes one, and its name holds a digest of its text, so the pages of
// two clones cannot conflict. A task's pages sort by name, oldest first.
type Page struct {
	Path string `json:"path"`
	Data []byte `json:"data"`
}

// PagesFolder is where a task's pages are, with a slash at its end.
func PagesFolder(id task.ID) string { return pagesPrefix + string(id) + "/" }

// PageOf gives the task whose page is at a path, or "" if that is no page.
func PageOf(file string) task.ID {
	rest, found := strings.CutPrefix(file, pagesPrefix)
	id, name, _ := strings.Cut(rest, "/")
	if !found || !ValidID(task.ID(id)) || pageNumber(name) == 0 || path.Ext(name) != ".md" {
		return ""
	}
	return task.ID(id)
}

func pageNumber(name string) int {
	digits, _, _ := strings.Cut(name, "-")
	n, _ := strconv.Atoi(digits)
	return n
}

// ParsePage reads a page's comments, and passes over all else in it.
func ParsePage(data []byte) []task.Comment {
	_, blocks := splitBlocks(Text(data) + "\n")
	return commentsOf(slices.DeleteFunc(blocks, block.isNote))
}

func (b block) isReference() bool { return b.Kind == kindOlder }

// mayLeave is false for notes, which belong to whoever typed them.
func (b block) mayLeave() bool {
	return b.isComment() && !b.isReference() && !strings.HasPrefix(b.ID, OriginPrefix)
}

// leaving gives the ids of the oldest comments, if the file, which has size
// bytes, holds too many. Half of the room is cleared, so that pages are few.
func (d *document) leaving(size int) map[string]bool {
	if size <= maxFiled {
		return nil
	}
	sizeOf := func(b block) int { return len(d.enc.encode(b.gap + b.text)) }
	comments := slices.DeleteFunc(slices.Clone(d.blocks), func(b block) bool { return !b.mayLeave() })
	held := 0
	for _, b := range comments {
		held += sizeOf(b)
	}
	room := min(maxFiled, (MaxSize-(size-held))/3)
	if held <= room {
		return nil
	}
	ids := map[string]bool{}
	for i, b := range comments {
		if held <= room/2 || held <= room && i == len(comments)-1 {
			break
		}
		ids[b.ID] = true
		held -= sizeOf(b)
	}
	return ids
}

// page moves the comments that are leaving to pages, which follow the one at the path last.
func (d *document) page(id task.ID, last string) (pages []Page) {
	ids := d.leaving(len(d.bytes()))
	if len(ids) == 0 {
		return nil
	}
	reference := task.Comment{Author: task.System().Name, Kind: kindOlder}
	for _, b := range d.blocks {
		if !ids[b.ID] {
			continue
		}
		if len(pages) == 0 || len(pages[len(pages)-1].Data) >= MaxSize {
			pages = append(pages, Page{Data: fmt.Appendf(nil, "# Older comments on %s\n", id)})
		}
		p := &pages[len(pages)-1]
		p.Data = append(p.Data, "\n"+b.content()...)
		reference.At = b.At
	}
	for i, p := range pages {
		name := fmt.Sprintf("%06d-%s", pageNumber(path.Base(last))+1+i, task.Digest(string(p.Data)))
		pages[i].Path, reference.ID = PagesFolder(id)+name+".md", "older-"+name
	}
	for _, b := range d.blocks {
		if b.isReference() {
			ids[b.ID] = true
		}
	}
	d.drop(ids)
	reference.Text = fmt.Sprintf("Older comments are in `%s`. `taskboard show %s` prints them all.", PagesFolder(id), id)
	d.putFirst(reference)
	return pages
}

// putFirst puts a comment right below the heading.
func (d *document) putFirst(c task.Comment) {
	at, eol := 0, d.front.eol
	if len(d.blocks) > 0 && d.blocks[0].isHeading() {
		at = 1
	}
	if at < len(d.blocks) && d.blocks[at].gap == "" {
		d.blocks[at].gap = eol
	}
	d.blocks = slices.Insert(d.blocks, at, block{gap: eol, text: withEOL(writeComment(c), eol), Comment: c})
}

// pagedSince reports whether comments have left t for pages since it was base.
func (t thread) pagedSince(base thread) bool {
	return slices.ContainsFunc(t.order, func(s slot) bool { return t.blocks[s].isReference() && !base.has(s) })
}

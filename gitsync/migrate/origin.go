package migrate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"taskboard/store/schedule"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// untitled is the titleAt of an item whose traits cannot do without any one of them.
const untitled = -1

// identify gives it the traits that tell it from another board's item with its id.
// They must not change as work goes on, nor with where or how the source is saved.
// The exception is the one at titleAt, the title.
func (it *item) identify(titleAt int, traits ...string) {
	for i, text := range traits {
		traits[i] = trait(text)
	}
	it.traits, it.titleAt = traits, titleAt
}

// identifyByWords is for a source in which only their wording tells items with one id apart.
func (it *item) identifyByWords(title, text string) {
	if strings.TrimSpace(text) == "" {
		it.identify(untitled, title, text)
	} else {
		it.identify(0, title, text)
	}
}

func trait(text string) string { return norm.NFC.String(oneLine(text)) }

// wasTitled reports whether origin is the one that d had while its title was that of s.
func (d Draft) wasTitled(s task.Spec, origin string) bool {
	if d.titleAt == untitled {
		return false
	}
	traits := slices.Clone(d.traits)
	traits[d.titleAt] = trait(s.Title)
	// A title that had to be shortened is whole in the body.
	if _, kept, found := strings.Cut(s.Body, "\n- title: "); found && strings.HasSuffix(s.Title, "…") {
		whole, _, _ := strings.Cut(kept, "\n")
		traits[d.titleAt] = trait(whole)
	}
	_, want := splitOrigin(origin)
	return digest(digest(traits...), "0") == want
}

// isExported reports whether origin, of a task with the definition s, is d's from an export with other fields.
func (d Draft) isExported(s task.Spec, origin string) bool {
	title := trait(d.Spec.Title)
	_, traits := splitOrigin(origin)
	return d.titleSuffices && trait(s.Title) == title && (d.traits[0] == title || traits == digest(digest(title), "0"))
}

// born spells a creation date the same under any --tz, and is "" for one that cannot be read.
func born(written string) string {
	at, err := schedule.ParseTime(written, time.UTC)
	if err != nil {
		return ""
	}
	return fmt.Sprint(at.Unix())
}

// closedAt dates the origin of a closed item, which is how the board learns when it was closed.
func (p *planner) closedAt(it *item, written string) {
	at, err := p.parseTime(written)
	if err == nil && it.Status.Closed() {
		it.origin.At = at
	}
}

// trace gives it its origin, unlike any in taken. That is a comment, because no edit of the task removes one.
// After the prefix, its id has a digest of the item's id, a dash, and one of the item's traits.
func (p *planner) trace(it *item, taken map[string]bool) {
	if it.traits == nil {
		return
	}
	for n := 0; it.origin.ID == "" || taken[it.origin.ID]; n++ {
		it.origin.ID = taskfile.OriginPrefix + digest(p.format, it.scope+strings.ToLower(it.key)) + "-" + digest(digest(it.traits...), fmt.Sprint(n))
	}
	taken[it.origin.ID] = true
	it.origin.Author, it.origin.Kind = task.System().Name, task.KindBoard
	it.origin.Text = fmt.Sprintf("Imported from %s, where its id was %s.", p.format, shorten(oneLine(it.key), maxWord))
}

// splitOrigin gives the part of an origin that items with one id share, and the rest.
func splitOrigin(origin string) (key, traits string) {
	key, traits, _ = strings.Cut(strings.TrimPrefix(origin, taskfile.OriginPrefix), "-")
	return key, traits
}

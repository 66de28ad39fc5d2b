package task

import (
	"cmp"
	"fmt"
	"strings"
)

// The room for the results of other tasks in one comment. That of an approval fits whole into its follow-up's prompt.
const (
	RoomInPlan     = 256 << 10
	roomInApproval = 30 << 10
)

// shownPrefix opens the id of a comment in which an approval shows its blockers' results.
const shownPrefix = "c-shown-"

// An Answered is a task with what came of it.
type Answered struct {
	ID            ID
	Title, Answer string
}

// JoinResults puts tasks' results one below the other. If they do not fit, the longest are cut.
func JoinResults(results []Answered, room int) string {
	heading := func(r Answered) string { return fmt.Sprintf("**%s** (%s)", OneLine(r.Title, 100), r.ID) }
	size := func(share int) (n int) {
		for _, r := range results {
			n += len(heading(r)) + min(len(r.Answer), share+len(cutOff)) + len("\n\n\n\n")
		}
		return n
	}
	share := room
	for share > 0 && size(share) > room {
		share = share * 9 / 10
	}
	var parts []string
	for _, r := range results {
		if len(r.Answer) > share+len(cutOff) {
			r.Answer = strings.ToValidUTF8(r.Answer[:share], "") + cutOff
		}
		parts = append(parts, paragraphs(heading(r), r.Answer))
	}
	return strings.Join(parts, "\n\n")
}

const cutOff = "… (cut; that task has the whole)"

// Grounds is what an approval is asked on.
type Grounds struct {
	// Current words its blockers' results as they are, and is empty if they have none.
	Current string
	// Shown is the comment in which it last showed them, if there is one.
	Shown Comment
}

// GroundsOf gives the grounds of an approval with these comments, whose blockers have these results.
func GroundsOf(comments []Comment, results []Answered) (g Grounds) {
	if len(results) > 0 {
		g.Current = "The approval rests on these results:\n\n" + JoinResults(results, roomInApproval)
	}
	for _, c := range comments {
		if c.ShowsGrounds() {
			g.Shown = c
		}
	}
	return g
}

// ShowsGrounds reports whether an approval has shown its blockers' results in this comment.
func (c Comment) ShowsGrounds() bool { return strings.HasPrefix(c.ID, shownPrefix) }

// idPrefix opens the id of the comment that shows the current results.
func (g Grounds) idPrefix() string { return shownPrefix + Digest(g.Current) }

// Intact reports whether a comment that shows results has the text that it was written with. No comment at all is intact.
func (c Comment) Intact() bool {
	return c.ID == "" || strings.HasPrefix(c.ID, Grounds{Current: c.Text}.idPrefix())
}

// changed reports whether what is shown is not the current results, because those or the comment were edited.
func (g Grounds) changed() bool {
	return g.Current != "" && g.Shown.Text != g.Current
}

// ask puts an approval up for review, with the results that it rests on. That gives it a new version.
func (x *transition) ask() {
	x.Action = actionAsk
	x.advance(InReview)
	if x.e.Grounds.changed() {
		x.noteOnce(x.e.Grounds.idPrefix(), KindBoard, x.e.Grounds.Current)
	}
}

// askAnew does so again because those results have changed. Like a refusal it goes up two
// rounds, so that an answer given meanwhile to the old results does not hold for the new.
func (x *transition) askAnew() {
	x.Task.Marks.Round += 2
	x.ask()
}

// withdraw asks an approved request anew because its follow-up would not get the results as they were approved.
// They are shown in a new comment, which takes the edited one's place in the follow-up.
func (x *transition) withdraw() {
	x.e.Grounds = Grounds{Current: cmp.Or(x.e.Grounds.Current, "The approval rests on no results.")}
	x.askAnew()
	x.noteOnce("c-", KindBoard, "Asked anew: the results that were approved have been edited since.")
}

package scan

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"taskboard/gitsync"
	"taskboard/scan/agent"
	"taskboard/scan/run"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/secret"
	"taskboard/store/task"
)

// The limits of a notice, in characters.
const (
	mostRequest     = 16_000
	mostRequestLine = 500
	mostText        = 1000
)

// Notice is what the notify command reads.
type Notice struct {
	Lead    string      `json:"lead"`
	Board   string      `json:"board"`
	Kind    task.Need   `json:"kind"`
	ID      task.ID     `json:"id"`
	Title   string      `json:"title"`
	Status  task.Status `json:"status"`
	Path    string      `json:"path"`
	Message string      `json:"message"`
	// Asker is who wants something, and Request what they wrote. An entry that the board raises has neither.
	Asker   string `json:"asker"`
	Request string `json:"request"`
	// URL leads to the entry on the web board, if its address is known. It holds no credential.
	URL string `json:"url"`
	// Text is all of it as one line for people.
	Text string `json:"text"`
}

// noticeOf describes an entry whose title and message are masked already.
func noticeOf(ctx context.Context, b *gitsync.Clone, v gitsync.View, item board.InboxEntry, m secret.Masker) (Notice, error) {
	t := item.Task
	asker, request, err := asked(ctx, b, v, item)
	if err != nil {
		return Notice{}, err
	}
	n := Notice{
		Lead: v.Policy.Lead, Board: b.Dir(), Kind: item.Kind, ID: t.ID, Title: t.Title, Status: t.Status(), Path: t.Path,
		Message: item.Message, Asker: m.Mask(asker), Request: m.Mask(request), URL: inboxLink(b, t.ID),
	}
	letters := []rune(n.Request)
	if len(letters) > mostRequest {
		n.Request = string(letters[:mostRequest-1]) + "…"
	}
	line := string(n.Kind) + " " + string(n.ID) + " " + n.Title
	if n.Asker != "" {
		line += " (from " + n.Asker + ")"
	}
	line += ": "
	if n.Request != "" {
		line += "“" + task.OneLine(n.Request, mostRequestLine) + "”; "
	}
	n.Text = linked(line+n.Message, n.URL)
	return n, nil
}

// linked ends a line with its link, which is never cut.
func linked(line, link string) string {
	return strings.TrimSpace(task.OneLine(line, mostText) + " " + link)
}

func inboxLink(b *gitsync.Clone, id task.ID) string {
	origin := b.WebURL()
	switch {
	case origin == "":
		return ""
	case id == "":
		return origin + "/inbox"
	}
	return origin + "/inbox?task=" + url.QueryEscape(string(id))
}

// asked gives who wants something of a person, and their words.
func asked(ctx context.Context, b *gitsync.Clone, v gitsync.View, item board.InboxEntry) (asker, request string, err error) {
	if !slices.Contains([]task.Need{task.NeedsApproval, task.NeedsAnswer, task.NeedsReview, task.NeedsUnblocking}, item.Kind) {
		return "", "", nil
	}
	comments, err := v.Comments(item.Task.ID)
	if err != nil {
		return "", "", err
	}
	result := task.Result(comments)
	switch {
	case item.Kind == task.NeedsUnblocking:
		return lastAuthor(comments, task.KindBlocked), "", nil
	case item.Kind == task.NeedsReview, item.Kind == task.NeedsAnswer && result != "":
		// A question that has a result was handed over with it.
		return lastAuthor(comments, task.KindResult), result, nil
	}
	asker, err = b.Creator(ctx, v, item.Task)
	// The results that an approval rests on come first, since a short line keeps only the start.
	return asker, strings.TrimSpace(task.GroundsOf(comments, nil).Shown.Text + "\n\n" + strings.TrimSpace(item.Task.Body)), err
}

func lastAuthor(comments []task.Comment, kind task.CommentKind) string {
	for _, c := range slices.Backward(comments) {
		if c.Kind == kind {
			return c.Author
		}
	}
	return ""
}

func (n Notice) send(ctx context.Context, b *gitsync.Clone, to config.Notifier, m secret.Masker) error {
	entry, _ := json.Marshal(n)
	return agent.Notify(ctx, to.Tool, run.Folder(b, to.Tool), m, entry)
}

// TryNotifier gives a command a notice of the kind "test", and returns that. The command need not be in the settings.
func TryNotifier(ctx context.Context, b *gitsync.Clone, lead string, to config.Notifier) (Notice, error) {
	n := Notice{Lead: lead, Board: b.Dir(), Kind: "test", Title: "Taskboard", Message: "notifications arrive here", URL: inboxLink(b, "")}
	n.Text = linked("test "+n.Title+": "+n.Message, n.URL)
	return n, n.send(ctx, b, to, b.MaskerWith(to.Tool))
}

package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"taskboard/store/task"
)

// githubIssues reads what `gh issue list --json` prints, with whichever fields were asked for.
func (p *planner) githubIssues(file string) error {
	const export = "`gh issue list --json number,title,body,state,labels,url` prints the list to give"
	p.strictLinks, p.gathers = true, true
	value, err := readJSON(file)
	if err != nil {
		return fmt.Errorf("%w (%s)", err, export)
	}
	issues := list(value)
	if len(issues) == 0 {
		p.leave(file, "it lists no issues")
	}
	// gh lists the newest first.
	slices.SortStableFunc(issues, func(a, b any) int {
		first, second := show(object(a)["number"]), show(object(b)["number"])
		return cmp.Or(cmp.Compare(len(first), len(second)), cmp.Compare(first, second))
	})
	for _, value := range issues {
		if err := p.issue(file, object(value)); err != nil {
			p.cannotRead(file, fmt.Errorf("%w (%s)", err, export))
		}
	}
	return nil
}

func (p *planner) issue(source string, r record) error {
	number, title := r.word("number"), r.word("title")
	if number == "" || title == "" {
		return errors.New("an issue lacks its number or its title")
	}
	if r["pull_request"] != nil {
		p.leave(source, "#"+shorten(number, maxWord)+" is a pull request")
		return nil
	}
	it := p.add(source, number)
	url := strings.ToLower(cmp.Or(show(r["html_url"]), show(r["url"])))
	it.identify(untitled, cmp.Or(url, title))
	it.titleSuffices = true
	it.ID = validID("gh-" + number + "-" + digest(it.traits...))
	it.Spec.Title, it.Spec.Body = title, r.text("body")
	it.Spec.Labels = fieldOfEach(r.take("labels"), "name")
	it.Spec.Created = p.date(it, "createdAt", r.word("createdAt"))
	state, reason := r.word("state"), fold(r.word("stateReason"))
	if isTrue(r.take("closed")) {
		state = "closed"
	}
	if fold(state) == "closed" && (reason == "notplanned" || reason == "duplicate") {
		state = "canceled"
	}
	p.status(it, state)
	p.closedAt(it, r.word("closedAt"))
	p.assign(it, fieldOfEach(r.take("assignees"), "login"))
	for _, value := range nodes(r.take("blockedBy")) {
		if fold(show(object(value)["state"])) != "closed" {
			it.blockers = append(it.blockers, issueKey(value, url))
		}
	}
	for _, value := range list(r.take("parent")) {
		it.parents = append(it.parents, issueKey(value, url))
	}
	for _, value := range list(r.take("comments")) {
		c := object(value)
		p.comment(it, task.KindComment, object(c.take("author")).word("login"), c.word("createdAt"), c.text("body"))
	}
	p.keepRest(it, r)
	return nil
}

// issueKey is the number of an issue that the one at from links to, or its address if it is in another repository.
func issueKey(link any, from string) string {
	url := strings.ToLower(show(object(link)["url"]))
	if from != "" && url != "" && path.Dir(url) != path.Dir(from) {
		return url
	}
	return cmp.Or(show(object(link)["number"]), show(link))
}

// nodes gives a list, which GitHub may have wrapped in an object.
func nodes(value any) []any {
	if inside, wrapped := object(value)["nodes"]; wrapped {
		return list(inside)
	}
	return list(value)
}

// fieldOfEach gives one field of each object in a list. Text stands for itself.
func fieldOfEach(value any, field string) []string {
	var words []string
	for _, entry := range nodes(value) {
		if fields := object(entry); fields != nil {
			entry = fields[field]
		}
		if word := strings.TrimSpace(show(entry)); word != "" {
			words = append(words, word)
		}
	}
	return words
}

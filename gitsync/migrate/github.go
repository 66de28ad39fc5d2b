package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"taskboard/store/task"
)

// githubIssues reads what `gh issue list --json` prints, with whichever fields were asked for.
func (p *planner) githubIssues(path string) error {
	const export = "`gh issue list --json number,title,body,state,labels,url` prints the list to give"
	value, err := readJSON(path)
	if err != nil {
		return fmt.Errorf("%w (%s)", err, export)
	}
	issues := list(value)
	if len(issues) == 0 {
		p.leave(path, "it lists no issues")
	}
	// gh lists the newest first.
	slices.SortStableFunc(issues, func(a, b any) int {
		first, second := show(object(a)["number"]), show(object(b)["number"])
		return cmp.Or(cmp.Compare(len(first), len(second)), cmp.Compare(first, second))
	})
	for _, value := range issues {
		if err := p.issue(path, object(value)); err != nil {
			p.cannotRead(path, fmt.Errorf("%w (%s)", err, export))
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
	it.blockers, it.parents = fieldOfEach(r.take("blockedBy"), "number"), fieldOfEach(r.take("parent"), "number")
	for _, value := range list(r.take("comments")) {
		c := object(value)
		p.comment(it, task.KindComment, object(c.take("author")).word("login"), c.word("createdAt"), c.text("body"))
	}
	p.keepRest(it, r)
	return nil
}

// fieldOfEach gives one field of each object in a list, which may be wrapped in "nodes". Text stands for itself.
func fieldOfEach(value any, field string) []string {
	if nodes, wrapped := object(value)["nodes"]; wrapped {
		value = nodes
	}
	var words []string
	for _, entry := range list(value) {
		if fields := object(entry); fields != nil {
			entry = fields[field]
		}
		if word := strings.TrimSpace(show(entry)); word != "" {
			words = append(words, word)
		}
	}
	return words
}

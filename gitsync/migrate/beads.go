package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// beads reads an export with one issue per line, or one JSON list of issues.
func (p *planner) beads(path string) error {
	p.inherits = true
	file := locate(locate(path, ".beads"), "issues.jsonl", "beads.jsonl")
	text, err := readText(file)
	if err != nil {
		return fmt.Errorf("%w (`bd export -o issues.jsonl` writes the file to give)", err)
	}
	if text == "" {
		p.leave(file, "it is empty; `bd export -o issues.jsonl` writes the issues to it")
	}
	if strings.HasPrefix(text, "[") {
		issues, err := decode(text)
		for i, value := range list(issues) {
			if err := p.bead(file, object(value)); err != nil {
				p.cannotRead(file, fmt.Errorf("entry %d: %w", i+1, err))
			}
		}
		return err
	}
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		source := fmt.Sprintf("%s:%d", file, i+1)
		value, err := decode(line)
		if err == nil {
			err = p.bead(source, object(value))
		}
		if err != nil {
			p.cannotRead(source, err)
		}
	}
	return nil
}

func (p *planner) bead(source string, r record) error {
	if kind := r.word("_type"); kind != "" && fold(kind) != "issue" {
		p.leave(source, fmt.Sprintf("it is a %q record, not an issue", kind))
		return nil
	}
	key, title := r.word("id"), r.word("title")
	if key == "" && title == "" {
		return errors.New("it is not an issue: it has neither id nor title")
	}
	it := p.add(source, cmp.Or(key, "bd-"+digest(title)))
	it.Spec.Title = title
	it.Spec.Body = paragraphs(r.text("description"), section("Design", r.text("design")), section("Notes", r.text("notes")))
	it.Spec.Acceptance = r.text("acceptance_criteria")
	it.Spec.Labels = r.words("labels")
	if created := born(show(r["created_at"])); created != "" {
		it.identify(untitled, created)
	} else {
		it.identify(0, title)
	}
	it.Spec.Created = p.date(it, "created_at", r.word("created_at"))
	it.updated, _ = p.parseTime(show(r["updated_at"]))
	status, kind := r.word("status"), r.word("issue_type")
	p.status(it, status)
	p.beadReadiness(it, status, kind, r)
	p.closedAt(it, cmp.Or(show(r["closed_at"]), show(r["deleted_at"]), show(r["updated_at"])))
	p.priority(it, r.word("priority"), beadPriority)
	p.assign(it, r.words("assignee"))
	it.labelType(kind)
	for _, dependency := range list(r.take("dependencies")) {
		p.beadRelation(it, dependency)
	}
	for _, value := range list(r.take("comments")) {
		if c := object(value); c["text"] != nil {
			p.comment(it, task.KindComment, c.word("author"), c.word("created_at"), c.text("text"))
		} else {
			p.keep(it, "comment", show(value))
		}
	}
	// "Closed" is what beads writes when no reason was given.
	if reason := show(r["close_reason"]); it.Status == task.Done && reason != "Closed" {
		p.comment(it, task.KindResult, it.Spec.Assignee.Name(), show(r["closed_at"]), r.text("close_reason"))
	}
	for _, derived := range []string{"content_hash", "dependency_count", "dependent_count", "comment_count"} {
		delete(r, derived)
	}
	p.keepRest(it, r)
	return nil
}

func (p *planner) beadRelation(it *item, value any) {
	written, dependency := show(value), object(value)
	switch other, kind := dependency.word("depends_on_id"), dependency.word("type"); {
	case other == "":
		p.keep(it, "dependency", written)
	case fold(kind) == "blocks" || kind == "":
		it.blockers = append(it.blockers, other)
		if strings.HasPrefix(other, "external:") {
			p.stall(it, "it waits for another project")
		}
	case fold(kind) == "parentchild":
		it.parents = append(it.parents, other)
	default:
		it.keep(kind, other)
		p.tally("relations with no key here, kept in the body", kind)
		p.beadCondition(it, other, kind, dependency)
	}
}

// beadPriority maps 0 (highest) to 4, also written P0 to P4, onto 5 to 1.
func beadPriority(text string) int {
	if n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(text), "p"), ".0")); err == nil {
		return 5 - n
	}
	return taskfile.NamedPriority(text)
}

// beadReadiness holds back what `bd ready` leaves out, in beads 0.49 or 1.0.
// Work in progress counts as open. It reads r without taking from it.
func (p *planner) beadReadiness(it *item, status, kind string, r record) {
	switch fold(status) {
	case "", "open", "inprogress":
	case "blocked", "deferred":
		p.stall(it, "its status is "+fold(status))
	default:
		p.rest(it, "its status is "+shorten(status, maxWord))
	}
	if slices.Contains([]string{"agent", "role", "rig", "message", "event", "gate", "molecule", "mergerequest"}, fold(kind)) {
		p.rest(it, "it is a record of type "+shorten(kind, maxWord)+", not work")
	}
	for _, flag := range []string{"ephemeral", "wisp", "pinned", "is_template"} {
		if isTrue(r[flag]) {
			p.rest(it, "it is marked "+flag)
		}
	}
	if strings.Contains(it.key, "-wisp-") || strings.Contains(it.key, "-mol-") {
		p.rest(it, "it is a step of a wisp or a molecule")
	}
	written := show(r["defer_until"])
	if written == "" {
		return
	}
	at, err := p.parseTime(written)
	if err != nil {
		p.stall(it, "it is deferred until a time that cannot be read")
		return
	}
	p.deferUntil(it, at)
}

// beadCondition holds it back for the relations that block in beads, and have no key here.
func (p *planner) beadCondition(it *item, other, kind string, dependency record) {
	switch fold(kind) {
	case "waitsfor":
		it.gates = append(it.gates, gate{other, strings.Contains(dependency.text("metadata"), "any-children")})
	case "conditionalblocks":
		it.blockers = append(it.blockers, other)
		p.stall(it, "it is to run only if "+shorten(other, maxWord)+" fails")
	}
}

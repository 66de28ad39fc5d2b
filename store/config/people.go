package config

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"taskboard/store/task"
)

// NameOf gives the name on this board of git's user or of a commit's author: that of the person who has the email, or else git's.
func (p Policy) NameOf(name, email string) string { return cmp.Or(p.PersonAt(email), name) }

// PersonAt gives the person who has a git email, in any case, or "".
func (p Policy) PersonAt(email string) string { return p.Emails[strings.ToLower(email)] }

// people reads a list of names, or names with their git emails.
func (r *reader) people(e entry, p *Policy) {
	if e.value.Kind != yaml.MappingNode {
		p.People = r.names(e)
		return
	}
	if p.Format < BoardFormat {
		r.fault(e.line, "write `"+FormatLine()+"`, once every clone has upgraded taskboard", "`people` with emails needs a newer format than this board's, %d", p.Format)
	}
	p.Emails = map[string]string{}
	sameName := func(key string) string { return task.Caseless(strings.TrimPrefix(key, "@")) }
	for _, person := range r.entries(e, sameName) {
		names := r.names(entry{key: e.key, line: person.line, value: &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: person.key}})
		if len(names) != 1 {
			r.fault(person.line, "write one person a line, as in bob: [bob@example.com]", "%.80q is not one name", person.key)
			continue
		}
		p.People = append(p.People, names[0])
		r.emails(person, names[0], p)
	}
}

func (r *reader) emails(e entry, name string, p *Policy) {
	for _, email := range r.words(e) {
		user, host, _ := strings.Cut(email, "@")
		switch other := p.PersonAt(email); {
		case user == "" || host == "" || strings.ContainsAny(email, "<>") || strings.ContainsFunc(email, unicode.IsSpace):
			r.fault(e.line, "write what `git config user.email` prints, with commas between several", "%.80q is not an email", email)
		case other != "" && other != name:
			r.fault(e.line, "give it to one person", "%.80q is the email of both %s and %s", email, other, name)
		default:
			p.Emails[strings.ToLower(email)] = name
		}
	}
}

// names reads people. A name may hold spaces, as git's user names do.
func (r *reader) names(e entry) []string {
	var names []string
	for _, word := range r.words(e) {
		for name := range strings.SplitSeq(word, " @") {
			name = strings.TrimSpace(strings.TrimPrefix(name, "@"))
			if name == "" || isReserved(name) || !isPrintable(name) || strings.ContainsAny(name, ":*!;") {
				r.fault(e.line, "write names such as [ada, grace], other than human, new and taskboard", "%.80q cannot be a name in %s", name, e.key)
				continue
			}
			names = append(names, name)
		}
	}
	return names
}

// IsPerson reports whether People holds name, in any case, with or without @.
func (p Policy) IsPerson(name string) bool {
	name = strings.TrimPrefix(name, "@")
	return slices.ContainsFunc(p.People, func(person string) bool { return task.SameName(person, name) })
}

package taskfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"

	"taskboard/store/task"
)

// A reader gathers what one file says and what is wrong with it.
type reader struct {
	File
	path     string
	context  Context
	problems task.Problems
	// unread lists the keys with a fault, which other rules must not build on.
	unread []task.Key
}

func newReader(path string, c Context) reader {
	return reader{File: File{Spec: task.Defaults(), Status: task.Backlog}, path: path, context: c}
}

// read gives what the frontmatter and the body say now, faults aside.
func (d *document) read(c Context) File {
	r := newReader("", c)
	r.readDocument(d)
	return r.File
}

func (r *reader) report(bad *fault, warning bool) {
	if bad != nil {
		r.problems = append(r.problems, task.Problem{Path: r.path, Line: bad.line, Cause: bad.cause, Fix: bad.fix, Warning: warning})
	}
}

func (r *reader) readDocument(d *document) {
	r.lines = make([]keyLine, 0, len(d.front.entries)+1)
	r.Spec.Body = tidy(unescape(d.body))
	if r.Spec.Body != "" {
		r.lines = append(r.lines, keyLine{keyBody, d.bodyLine})
	}
	unknown := map[string]int{}
	read := func(e entry) {
		first := unknown[e.name]
		if i := slices.IndexFunc(r.lines, func(l keyLine) bool { return l.key == e.key }); i >= 0 {
			first = r.lines[i].line
		}
		switch {
		case e.name == "":
		case first != 0:
			r.report(duplicate(e.name, first).at(e.line), false)
		case e.key == "":
			unknown[e.name] = e.line
			r.readUnknown(e)
		default:
			r.lines = append(r.lines, keyLine{e.key, e.line})
			if bad := r.readKey(e); bad != nil {
				r.unread = append(r.unread, e.key)
				r.report(bad.at(e.line), false)
			}
		}
	}
	// `when` goes first: times with no offset are in its zone. So does `status`, which decides on warnings.
	for _, early := range [...]bool{true, false} {
		for _, e := range d.front.entries {
			if (e.key == keyWhen || e.key == keyStatus) == early {
				read(e)
			}
		}
	}
}

func duplicate(name string, first int) *fault {
	return faultf("keep one of the two", "duplicate key %s, first set on line %d", excerpt(name), first)
}

func (r *reader) readKey(e entry) (bad *fault) {
	switch {
	case e.key == keyWhen:
		r.Spec.When, bad = e.when()
		return bad
	case e.key == keySteps:
		r.Spec.Steps, bad = e.steps(r.Spec.When, r.context)
		return bad
	case e.key == keyBoard:
		r.Marks, bad = e.marks()
		return bad
	case isList(e.key):
		items, bad := e.list()
		return cmp.Or(bad, assign(&r.Spec, e.key, strings.Join(items, ","), r.context))
	}
	text, bad := e.scalar()
	if remark := e.remark(); e.key == keyTitle && strings.HasPrefix(remark, " # ") && text != "" && text == e.headValue() {
		r.report(faultf("put the title in quotes, or two blanks before the #", "%s is read as a YAML comment, not as part of the title", excerpt(remark[1:])).at(e.line), true)
	}
	if isFormat2Word(e.key, text) {
		r.words = append(r.words, Use{"`" + string(e.key) + ": " + task.Bare(text) + "`", e.line})
	}
	switch {
	case bad != nil:
	case e.key == keyID:
		r.ID, bad = readID(strings.TrimSpace(text))
	case e.key == keyReason:
		r.Reason = tidy(text)
	case e.key != keyStatus:
		bad = assign(&r.Spec, e.key, text, r.context)
	case !isBlank(text):
		r.Status, bad = readFiledStatus(text)
	}
	return bad
}

func (r *reader) readUnknown(e entry) {
	r.report(e.checkUnknown().at(e.line), false)
	if isFormat2(frontKey(e.name)) {
		return
	}
	instead := insteadOfForeign(e.name)
	if instead != "" {
		r.readForeign(e, instead)
		return
	}
	meant, grave := nearMiss(e.name)
	switch {
	case r.Spec.When.IsZero() && !slices.Contains(r.unread, keyWhen) && slices.Contains([]string{"cron", "every", "tz"}, task.Bare(e.name)):
		r.report(faultf("write `when:` with kind, value and tz indented below it", "%s has no effect outside `when`, so the task would run at once", excerpt(e.name)).at(e.line), false)
	case grave:
		r.report(faultf("write `"+string(meant)+"`", "%s looks like a misspelling of `%s`", excerpt(e.name), meant).at(e.line), false)
	case meant != "":
		r.report(faultf("did you mean `"+string(meant)+"`?", "the unknown key %s has no effect", excerpt(e.name)).at(e.line), true)
	case task.Bare(e.name) == string(keyBody):
		r.report(faultf("put the text below the closing `---`", "the key %s has no effect", excerpt(e.name)).at(e.line), true)
	}
}

func (r *reader) has(key task.Key) bool {
	return slices.ContainsFunc(r.lines, func(l keyLine) bool { return l.key == key })
}

// nearMiss finds the key that an unknown name was probably meant to be. It is
// grave if ignoring the name would let the task run early or unapproved.
func nearMiss(name string) (meant task.Key, grave bool) {
	name = task.Bare(name)
	switch name {
	case "cron", "every", "at", "tz", "timezone":
		return keyWhen, false
	case "blockedat":
		return "", false
	case "approval":
		return keyApproval, false
	case "assignedto", "owner":
		return keyAssignee, false
	case "state":
		return keyStatus, false
	}
	best := 3
	for _, key := range slices.Concat(specKeys, otherKeys()) {
		word, allowed := task.Bare(string(key)), 1
		if len(word) >= 8 {
			allowed = 2
		}
		if key == keyBody || key == keyID || len(name) > len(word)+allowed || len(name) < len(word)-allowed {
			continue
		}
		typos := edlib.OSADamerauLevenshteinDistance(name, word)
		if typos <= allowed && typos < best {
			meant, best = key, typos
		}
	}
	return meant, meant == keyWhen || meant == keyBlockedBy || meant == keyApproval
}

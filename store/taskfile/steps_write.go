package taskfile

import (
	"slices"
	"strings"

	"taskboard/store/task"
)

// showStep writes a step in block style, with its dash in the first column.
func showStep(step task.PlanStep) string {
	if step.ID == "" && !step.Parallel && slices.Equal(step.Keys, []task.Key{keyTitle}) {
		return "- " + writeScalar(step.Spec.Title) + "\n"
	}
	m := mapping{indent: "  ", eol: "\n"}
	m.putText(keyID, string(step.ID))
	for _, key := range step.Keys {
		switch text := Show(step.Spec, key); {
		case text == "" && isList(key):
			m.put(key, "[]")
		case text == "":
			m.put(key, "null")
		case key == keyExpiresAfter && !slices.Contains(step.Keys, keyExpires):
			m.put(keyExpires, text)
		case fieldOf(key).Shape == Switch:
			m.put(key, text)
		default:
			m.putSpec(key, step.Spec)
		}
	}
	if step.Parallel {
		m.put(keyParallel, "true")
	}
	return "-" + strings.TrimPrefix(m.text(), " ")
}

func showSteps(steps []task.PlanStep) string {
	var b strings.Builder
	for _, step := range steps {
		b.WriteString(showStep(step))
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// putSteps writes a plan's steps. In a list with dashes, a step that has not
// changed keeps its lines; the YAML comments of the others follow the list.
func (m *mapping) putSteps(plan task.Spec) {
	at := m.index(keySteps)
	if at < 0 || !m.entries[at].isBlockList() {
		m.put(keySteps, "", strings.Split(showSteps(plan.Steps), "\n")...)
		return
	}
	old := m.entries[at]
	items, _ := old.dashedItems()
	margin := indentOf(old.contentBelow()[0].text)
	typedAs := map[string][]string{}
	for _, it := range items {
		if step, bad := it.step(plan.When, Context{}); bad == nil {
			shown := showStep(step)
			typedAs[shown] = append(typedAs[shown], it.lead+it.margin+"-"+it.text[len(it.margin)+1:])
		}
	}
	var text strings.Builder
	head, _ := cutLine(old.text)
	text.WriteString(head)
	for _, step := range plan.Steps {
		shown := showStep(step)
		if kept := typedAs[shown]; len(kept) > 0 {
			text.WriteString(kept[0])
			typedAs[shown] = kept[1:]
			continue
		}
		for line := range strings.Lines(shown) {
			if !isBlank(line) {
				text.WriteString(margin)
			}
			text.WriteString(withEOL(line, m.eol))
		}
	}
	m.entries[at].text = text.String()
	kept := setOf(m.entries[at].remarks())
	displaced := slices.DeleteFunc(old.remarks(), func(remark string) bool { return kept[remark] })
	m.entries = slices.Insert(m.entries, at+1, m.loose(displaced)...)
}

// withoutBlockScalars drops the lines of each text under a `|` or `>`, in which a # is no comment.
func withoutBlockScalars(text string) string {
	var b strings.Builder
	keyColumn := -1
	for line := range strings.Lines(text) {
		if keyColumn >= 0 && (isBlank(line) || len(indentOf(line)) > keyColumn) {
			continue
		}
		keyColumn = -1
		value, _ := cutRemark(line, false)
		if isBlockHeader(value[strings.LastIndexByte(value, ' ')+1:]) {
			keyColumn = len(line) - len(strings.TrimLeft(line, " \t-"))
		}
		b.WriteString(line)
	}
	return b.String()
}

package migrate

import (
	"slices"
	"strings"
)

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

func isTrue(value any) bool { return fold(show(value)) == "true" || show(value) == "1" }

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

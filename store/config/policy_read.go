package config

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

// ParsePolicy reads a policy file. The only error wraps ErrNewer. Whatever the
// problems, the Policy is usable: a key at fault has its default, as have all
// keys if the file is not YAML. So a policy with faults may lack its arbiter or
// people, and is no ground for starting or approving work.
func ParsePolicy(data []byte) (Policy, task.Problems, error) {
	p, r := defaultPolicy(), reader{path: PolicyFile}
	entries, format, err := r.settings(r.document(data), BoardFormat)
	if err != nil {
		return p, nil, err
	}
	p.Format = cmp.Or(format, p.Format)
	for _, e := range entries {
		r.policyKey(e, &p)
	}
	// The market may be one that a later line defines.
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.normal == "market" }); i >= 0 {
		p.Market = r.marketName(entries[i], p.Markets)
	}
	if p.ArchiveAfter > 0 && !p.HasArchive() {
		i := slices.IndexFunc(entries, func(e entry) bool { return e.normal == "archiveafter" })
		r.fault(entries[i].line, "take that pattern out of `ignore`, or remove this line", "the policy ignores archive/, so a task moved there would count as deleted")
		p.ArchiveAfter = 0
	}
	slices.SortStableFunc(r.problems, func(a, b task.Problem) int { return cmp.Compare(a.Line, b.Line) })
	return p, r.problems, nil
}

func (r *reader) policyKey(e entry, p *Policy) {
	switch e.normal {
	case "branch":
		name := r.text(e)
		if isBranch(name) {
			p.Branch = name
		} else if name != "" {
			r.fault(e.line, "write a name such as main", "%.80q is not a branch name", name)
		}
	case "timezone":
		name := r.text(e)
		zone, err := schedule.Zone(name)
		if name != "" && r.accept(e, err) {
			p.Zone = zone
		}
	case "people":
		r.people(e, p)
	case "lead":
		names := r.names(e)
		if len(names) == 1 {
			p.Lead = names[0]
		} else if len(names) > 1 {
			r.fault(e.line, "keep one name", "there is more than one lead")
		}
	case "market": // ParsePolicy reads it last
	case "markets":
		p.Markets = r.markets(e)
	case "limits":
		r.limits(e, p)
	case "ignore":
		p.ignore = r.patterns(e)
	case "archiveafter":
		if !strings.EqualFold(e.value.Value, "never") {
			r.duration(e, &p.ArchiveAfter)
		}
	case "legacyconfig":
		p.LegacyConfig = r.text(e)
	case "arbiter":
		name := r.text(e)
		switch {
		case name == noArbiter && p.Format > 1:
			p.NoArbiter = true
		case name == namedNone && p.Format > 1:
			p.Arbiter = noArbiter
		case isName(name):
			p.Arbiter = name
		case name != "":
			r.fault(e.line, "write a name such as team-board, and put the connection in TASKBOARD_ARBITER or .git/taskboard/local.yaml",
				"arbiter must be the board's name (letters, digits, . _ -), never a connection string")
		}
	case "agents", "agent", "tools", "tool", "notify":
		r.fault(e.line, "move it to the local settings, .git/taskboard/local.yaml",
			"%q would define a command, which the shared policy never does", e.key)
	default:
		meant := r.unknown(e, "format", "branch", "timezone", "people", "lead", "market", "markets", "limits", "ignore", "archive_after", "legacy_config", "arbiter")
		// To pass over either of these would switch off a guard.
		if meant != "arbiter" && meant != "people" {
			r.soften()
		}
	}
}

func (r *reader) limits(parent entry, p *Policy) {
	l := &p.Limits
	for _, e := range r.entries(parent, task.Bare) {
		switch e.normal {
		case "depth":
			r.number(e, 1, &l.Depth)
		case "tasksperrun":
			r.number(e, 1, &l.TasksPerRun)
		case "restarts":
			r.number(e, 1, &l.Restarts)
			p.noteFormat2(e)
		case "attempts":
			r.number(e, 1, &l.Attempts)
			p.noteFormat2(e)
			if l.Attempts > task.MostAttempts {
				r.fault(e.line, fmt.Sprintf("write a number from 1 to %d", task.MostAttempts), "attempts cannot be %d", l.Attempts)
				l.Attempts = 1
			}
		case "failures":
			r.number(e, 1, &l.Failures)
		case "runlease":
			r.duration(e, &l.RunLease)
			// Half a lease must cover the grace that a stopped agent is given.
			l.RunLease = max(l.RunLease, 6*time.Second)
		case "lease":
			r.duration(e, &l.Lease)
		case "timeout":
			r.duration(e, &l.Timeout)
		default:
			r.unknown(e, "depth", "tasks_per_run", "restarts", "attempts", "failures", "lease", "run_lease", "timeout")
			r.soften()
		}
	}
}

func (p *Policy) noteFormat2(limit entry) {
	if p.Format2Limits == nil {
		p.Format2Limits = map[string]int{}
	}
	p.Format2Limits[limit.normal] = limit.line
}

// patterns reads `ignore`. An item may hold many lines, as a .gitignore does.
func (r *reader) patterns(e entry) []gitignore.Pattern {
	var patterns []gitignore.Pattern
	for _, item := range r.items(e) {
		for line := range strings.SplitSeq(r.text(item), "\n") {
			if _, err := path.Match(line, ""); err != nil {
				r.fault(item.line, `close each [ and separate folders with /`, "%.80q is not a gitignore pattern", line)
			} else if strings.TrimSpace(line) != "" && line[0] != '#' {
				if rest, ok := strings.CutPrefix(line, "./"); ok {
					line = "/" + rest
				}
				// go-git knows only one of git's two spellings of a negated class.
				patterns = append(patterns, gitignore.ParsePattern(strings.ReplaceAll(line, "[!", "[^"), nil))
			}
		}
	}
	return patterns
}

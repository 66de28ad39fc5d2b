package httpapi

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// exposition is a page in Prometheus's text format.
type exposition struct {
	bytes.Buffer
	// name is that of the family which is being written.
	name string
}

func (e *exposition) family(name, kind, help string) {
	e.name = "taskboard_" + name
	fmt.Fprintf(&e.Buffer, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", e.name, help, kind)
}

// sample takes its labels as pairs of name and value.
func (e *exposition) sample(value float64, labels ...string) {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(strings.ToValidUTF8(pair[1], "?"))
		pairs = append(pairs, pair[0]+`="`+escaped+`"`)
	}
	series := e.name
	if pairs != nil {
		series += "{" + strings.Join(pairs, ",") + "}"
	}
	fmt.Fprintln(&e.Buffer, series, strconv.FormatFloat(value, 'f', -1, 64))
}

func (e *exposition) gauge(name, help string, value int) {
	e.family(name, "gauge", help)
	e.sample(float64(value))
}

func (s Server) metrics(w http.ResponseWriter, r *http.Request) error {
	m, err := s.Board.Metrics(r.Context())
	if err != nil {
		return err
	}
	var e exposition
	e.tasks(m)
	e.agents(m)
	e.spending(m)
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = e.WriteTo(w)
	return nil
}

func (e *exposition) tasks(m api.Metrics) {
	e.family("tasks", "gauge", "Tasks that are not archived.")
	for _, status := range task.Statuses() {
		e.sample(float64(m.Tasks[status]), "status", string(status))
	}
	e.gauge("ready_tasks", "Tasks that can be claimed now.", m.Ready)
	e.gauge("inbox_entries", "Things that need a person.", m.Inbox)
	e.gauge("quarantined_files", "Committed files that are not valid.", m.Quarantined)
	e.gauge("pending_changes", "Changes that are stored but not committed yet.", m.Pending)
}

func (e *exposition) agents(m api.Metrics) {
	e.family("agent_state", "gauge", "1 for the state that an agent is in, and 0 for the others.")
	for _, agent := range slices.Sorted(maps.Keys(m.Agents)) {
		for _, state := range []string{"ready", "paused", "resting", "budget"} {
			var is float64
			if m.Agents[agent].State == state {
				is = 1
			}
			e.sample(is, "agent", agent, "state", state)
		}
	}
	e.family("running", "gauge", "Runs that are under way in this clone.")
	for _, agent := range slices.Sorted(maps.Keys(m.Running)) {
		e.sample(float64(m.Running[agent]), "agent", agent)
	}
}

func (e *exposition) spending(m api.Metrics) {
	spent := map[string]task.Total{}
	e.family("runs_total", "counter", "Runs that have ended in this clone.")
	for _, sum := range m.Ended {
		e.sample(float64(sum.Listed), "agent", sum.Agent, "outcome", string(sum.Outcome))
		t := spent[sum.Agent]
		spent[sum.Agent] = task.Total{TokensIn: t.TokensIn + sum.TokensIn, TokensOut: t.TokensOut + sum.TokensOut, CostUSD: t.CostUSD + sum.CostUSD}
	}
	agents := slices.Sorted(maps.Keys(spent))
	e.family("cost_usd_total", "counter", "What those runs have cost, in US dollars.")
	for _, agent := range agents {
		e.sample(spent[agent].CostUSD, "agent", agent)
	}
	e.family("tokens_total", "counter", "The tokens that those runs have used.")
	for _, agent := range agents {
		e.sample(float64(spent[agent].TokensIn), "agent", agent, "direction", "in")
		e.sample(float64(spent[agent].TokensOut), "agent", agent, "direction", "out")
	}
}

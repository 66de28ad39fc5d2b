package web

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"taskboard/scan/agent"
)

func TestToolCallsAreFoldedWithTheirResults(t *testing.T) {
	var got []string
	for _, b := range blocksOf([]agent.Event{
		{Kind: agent.EventToolResult, Tool: "Read", Call: "0", Output: "from the page before"},
		{Kind: agent.EventToolCall, Tool: "Bash", Call: "1", Text: "make"},
		{Kind: agent.EventToolCall, Tool: "Bash", Call: "2", Text: "rm x"},
		{Kind: agent.EventToolResult, Call: "2", Denied: true},
		{Kind: agent.EventToolResult, Call: "1", Output: "built"},
		{Kind: agent.EventText, Text: "It is ", Partial: true},
		{Kind: agent.EventUsage},
		{Kind: agent.EventText, Text: "built."},
		{Kind: agent.EventResult, Text: "It is built."},
		{Kind: agent.EventLimit, Until: time.Unix(0, 0).UTC()},
	}, func(t time.Time) string { return t.Format(time.Kitchen) }) {
		got = append(got, fmt.Sprintf("%t|%s|%s|%s|%s", b.Folded, b.Label, b.Gist, b.State, b.Text()))
	}
	want := []string{"true|Read|||from the page before", "true|Bash|make||built", "true|Bash|rm x|denied|", "false|Agent|||It is built.",
		"false|Limit|||the agent has reached a limit until 12:00AM"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

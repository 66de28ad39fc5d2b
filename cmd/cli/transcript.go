package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/scan/agent"
	"taskboard/store/task"
)

// shownToolLines is how many lines of a tool's output are shown without --json.
const shownToolLines = 12

func transcriptCommand() command {
	return command{
		name: "transcript", args: "ID", least: 1, most: 1,
		summary: "Show what an agent said and did in a run",
		about: "ID is a task, for its latest run, or a run's id. The prompt, stderr and the output of checks are shown too. " +
			"With --json each event is a line.",
		examples: []string{"transcript t-8f3a -f", "transcript r-5c1e9a07 --json"},
		flags:    []cli.Flag{&cli.BoolFlag{Name: "follow", Aliases: []string{"f"}, Usage: "go on until the run ends", DisableDefaultText: true}},
		run:      transcript,
	}
}

func transcript(c *call) error {
	b, err := c.reader()
	if err != nil {
		return err
	}
	var p *transcriptPrinter
	var last api.Transcript
	err = b.ReadTranscript(c.ctx, api.TranscriptPosition{ID: c.arg(0)}, c.Bool("follow"), func(t api.Transcript) error {
		if p == nil {
			p = c.startTranscript(t)
		}
		last = t
		for _, e := range t.Events {
			if err := c.result(e, func() { p.print(e) }); err != nil {
				return err
			}
		}
		return c.out.Flush()
	})
	if err != nil {
		return err
	}
	p.endLine()
	if !last.Ended && !c.Bool("follow") {
		c.note("the run goes on; -f follows it")
	}
	return nil
}

// transcriptPrinter prints events beside a margin that says whose words they are. All that an
// agent or a tool said is indented past that, so it cannot pass for the board's own word.
type transcriptPrinter struct {
	*call
	zone *time.Location
	// label is that of the last line, and midLine says that this is unfinished.
	label   string
	midLine bool
	// said is the end of the agent's text so far, which a result often repeats.
	said string
}

func (c *call) startTranscript(t api.Transcript) *transcriptPrinter {
	if !c.json {
		c.printf("run %s of %s by %s, started %s\n", t.Run.ID, t.Run.Task, t.Run.Agent, stamp(t.Run.Started, t.Zone))
	}
	return &transcriptPrinter{call: c, zone: t.Zone}
}

func (p *transcriptPrinter) print(e agent.Event) {
	switch e.Kind {
	case agent.EventText:
		p.write("agent", e.Text, e.Partial)
		p.said += e.Text
		p.said = p.said[max(len(p.said)-1000, 0):]
	case agent.EventPrompt:
		p.write("prompt", strings.TrimRight(e.Text, "\n"), false)
	case agent.EventStderr, agent.EventStdout, agent.EventCheckOutput:
		p.write(strings.TrimPrefix(string(e.Kind), "check_"), e.Text, e.Partial)
	case agent.EventCheck:
		p.entry("check", e.Tool)
	case agent.EventToolCall:
		p.entry("tool", e.Tool+" "+cmp.Or(e.Text, e.Input))
	case agent.EventToolResult:
		p.toolResult(e)
	case agent.EventResult:
		if !agent.Repeats(e.Text, p.said) {
			p.entry("result", e.Text)
		}
	case agent.EventCut:
		p.entry("cut", e.Text+" left out")
	case agent.EventEnd:
		p.endLine()
		p.printf("\n%s%s", strings.TrimSuffix(string(e.Outcome)+": "+task.Fold(e.Text), ": "), spent(e.Usage))
	default:
		label, text := e.Trouble(func(t time.Time) string { return stamp(t, p.zone) })
		if label != "" {
			p.entry(label, text)
		}
	}
}

func (p *transcriptPrinter) toolResult(e agent.Event) {
	lines := strings.Split(strings.TrimSpace(e.Output), "\n")
	if over := len(lines) - shownToolLines; over > 1 {
		half := shownToolLines / 2
		lines[half] = fmt.Sprintf("[%d more lines; --json has them]", over)
		lines = append(lines[:half+1], lines[half+over:]...)
	}
	output := strings.Join(lines, "\n")
	switch {
	case e.Denied:
		p.entry("denied", e.Tool+" "+e.Text)
	case e.Failed:
		p.entry("failed", cmp.Or(output, e.Tool))
	case output != "":
		p.entry("output", output)
	}
}

// entry prints a text that has its label even after another of its kind.
func (p *transcriptPrinter) entry(label, text string) {
	p.endLine()
	p.label = ""
	p.write(label, strings.TrimSpace(text), false)
}

func (p *transcriptPrinter) write(label, text string, partial bool) {
	const margin = "        "
	start := margin
	if label != p.label {
		p.endLine()
		start = label + margin[len(label):]
	} else if p.midLine {
		start = ""
	}
	text = strings.ReplaceAll(safe(strings.ReplaceAll(text, "\r\n", "\n")), "\n", "\n"+margin)
	_, _ = p.out.WriteString(start + text)
	p.label, p.midLine = label, true
	if !partial {
		p.endLine()
	}
}

func (p *transcriptPrinter) endLine() {
	if p.midLine {
		_ = p.out.WriteByte('\n')
	}
	p.midLine = false
}

// spent words a run's usage, in brackets, or is empty.
func spent(u task.Usage) string {
	var parts []string
	if u.TokensIn != nil && u.TokensOut != nil {
		parts = append(parts, fmt.Sprintf("%d tokens in, %d out", *u.TokensIn, *u.TokensOut))
	}
	if u.CostUSD != nil {
		parts = append(parts, task.Dollars(*u.CostUSD))
	}
	if parts == nil {
		return ""
	}
	if u.Estimated {
		parts = append(parts, "estimated")
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// helpWidth is where help's lines are broken.
const helpWidth = 100

// commands lists them in the order of help, the manual page and completion.
func commands() []command {
	return slices.Concat(
		under("Start here", initCommand(), agentCommand(), createCommand(), serveCommand(), inboxCommand(), digestCommand()),
		under("Decide and change", approveCommand(), rejectCommand(), doneCommand(), reopenCommand(), commentCommand(), updateCommand()),
		under("Look", listCommand(), showCommand(), whyCommand(), diffCommand(), transcriptCommand(), runsCommand(), logCommand(), graphCommand(), nextCommand()),
		under("Start and stop", scanCommand(), runCommand(), stopCommand(), pauseCommand(), resumeCommand()),
		under("Set up", demoCommand(), repoCommand(), notifyCommand(), toolCommand(), triggerCommand(), migrateCommand(), completionCommand()),
		under("Keep in order", syncCommand(), doctorCommand(), checkCommand(), reconcileCommand(), archiveCommand()),
		under("For agents that take work themselves", readyCommand(), claimCommand(), renewCommand(), releaseCommand(), mcpCommand(), primeCommand()),
		[]command{hookCommand(), completeCommand(), manCommand()},
	)
}

func under(heading string, group ...command) []command {
	for i := range group {
		group[i].group = heading
	}
	return group
}

// section is a part of a long list of flags, which it names.
type section struct {
	heading string
	flags   []string
}

// help prints that of the command with these names, or with none that of the program.
func (c *call) help(names []string) {
	if names == nil {
		c.overview()
		return
	}
	cmd := command{family: commands()}
	for _, name := range names {
		cmd = cmd.family[slices.IndexFunc(cmd.family, func(member command) bool { return member.name == name })]
	}
	c.printf("%s\n\nUsage: taskboard %s %s", cmd.summary, strings.Join(names, " "), cmd.usage())
	if cmd.about != "" {
		c.printf("\n%s", wrapped(cmd.about, 0))
	}
	c.terms("Commands", summaries(cmd.family))
	if cmd.examples != nil {
		c.printf("\nExamples:\n  taskboard %s", strings.Join(cmd.examples, "\n  taskboard "))
	}
	for heading, flags := range cmd.flagSections {
		c.terms(heading, described(flags))
	}
	c.printf("\nEvery command also takes -C DIR, --as NAME and --json; see `taskboard --help`.")
}

func (c *call) overview() {
	c.printf("Taskboard: a task board and scheduler for teams of AI agents and people.\n\nUsage: taskboard COMMAND [ARGUMENTS] [FLAGS]")
	listed := slices.DeleteFunc(commands(), func(cmd command) bool { return cmd.group == "" })
	terms := summaries(listed)
	width, group := widest(terms), ""
	for i, cmd := range listed {
		if cmd.group != group {
			group = cmd.group
			c.printf("\n%s:", group)
		}
		c.term(terms[i], width)
	}
	c.terms("Flags for every command", described(globalFlags()))
	c.printf("\nExit codes: 0 done, 1 failed, 2 bad usage or invalid task, 3 conflict, 4 no such task.")
	c.printf("`taskboard COMMAND --help` has flags and examples, and `taskboard --version` the version.")
	c.printf("To see it work, with no model or key: `taskboard demo`.")
}

// usage puts the flags before a `--`, after which they would belong to another program.
func (cmd command) usage() string {
	for _, rest := range []string{"[-- ", "-- "} {
		if strings.Contains(cmd.args, rest) {
			return strings.Replace(cmd.args, rest, "[FLAGS] "+rest, 1)
		}
	}
	return strings.TrimSpace(cmd.args + " [FLAGS]")
}

// flagSections yields the flags that are in no section, and then each section's.
func (cmd command) flagSections(yield func(string, []cli.Flag) bool) {
	of := func(f cli.Flag) int {
		return slices.IndexFunc(cmd.sections, func(s section) bool { return slices.Contains(s.flags, f.Names()[0]) })
	}
	for i, s := range append([]section{{heading: "Flags"}}, cmd.sections...) {
		flags := slices.DeleteFunc(slices.Clone(cmd.flags), func(f cli.Flag) bool { return of(f) != i-1 })
		slices.SortStableFunc(flags, func(a, b cli.Flag) int {
			return slices.Index(s.flags, a.Names()[0]) - slices.Index(s.flags, b.Names()[0])
		})
		if !yield(s.heading, flags) {
			return
		}
	}
}

func summaries(family []command) (terms [][2]string) {
	for _, cmd := range family {
		terms = append(terms, [2]string{cmd.name, cmd.summary})
	}
	return terms
}

// described gives each flag's names and meaning. A default of 0 goes without saying.
func described(flags []cli.Flag) (terms [][2]string) {
	for _, f := range flags {
		names, usage, _ := strings.Cut(f.String(), "\t")
		terms = append(terms, [2]string{names, strings.TrimSuffix(usage, " (default: 0)")})
	}
	return terms
}

func widest(terms [][2]string) (width int) {
	for _, term := range terms {
		width = max(width, len(term[0]))
	}
	return width
}

func (c *call) terms(heading string, terms [][2]string) {
	if len(terms) > 0 {
		c.printf("\n%s:", heading)
	}
	for _, term := range terms {
		c.term(term, widest(terms))
	}
}

func (c *call) term(term [2]string, width int) {
	lead := fmt.Sprintf("  %-*s  ", width, term[0])
	c.printf("%s%s", lead, wrapped(term[1], len(lead)))
}

// wrapped breaks a text that starts in a column into lines that all do.
func wrapped(text string, column int) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		last := len(lines) - 1
		if last >= 0 && column+len(lines[last])+len(word) < helpWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", column))
}

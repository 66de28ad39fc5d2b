package cli

import (
	"fmt"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/urfave/cli/v2"
)

func manCommand() command {
	return command{
		name: "man", summary: "Print the manual page", examples: []string{"man | man -l -"},
		run: func(c *call) error {
			page := manPage(c.process.Version)
			return c.result(map[string]string{"page": page}, func() { _, _ = c.out.WriteString(page) })
		},
	}
}

const manualOpening = `
# NAME
taskboard - a task board and scheduler for teams of AI agents and people

# SYNOPSIS
**taskboard** *COMMAND* [*ARGUMENTS*] [*FLAGS*]

# DESCRIPTION
A task is a Markdown file in a git repository, the board.
A database beside it decides who may run what, and a scanner starts agents when tasks fall due.
Every change of state comes back as a commit, under the name of whoever caused it.

**taskboard demo** has three scripted agents work in a small code repository. **taskboard init** makes your own.

An ID is a task's id, a unique prefix of one, or its file name.
Flags may stand before or after arguments.
Results go to standard output, and all else to standard error.

# OPTIONS
Every command takes these.

`

// manual is the page in Markdown, being written.
type manual struct{ strings.Builder }

// add writes the format with texts, none of which is read as markup.
func (m *manual) add(format string, texts ...any) {
	plain := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "`", "\\`", "[", `\[`, "<", `\<`, "|", `\|`, "\n", " ")
	for i, text := range texts {
		texts[i] = plain.Replace(fmt.Sprint(text))
	}
	_, _ = fmt.Fprintf(m, format+"\n\n", texts...)
}

func (m *manual) term(name, meaning string) { m.add("**%s**\n: %s", name, meaning) }

func (m *manual) terms(section string, pairs [][2]string) {
	m.add("# %s", section)
	for _, pair := range pairs {
		m.term(pair[0], pair[1])
	}
}

func (m *manual) flags(flags []cli.Flag) {
	for _, flag := range described(flags) {
		m.term(flag[0], flag[1])
	}
}

func (m *manual) command(parent string, cmd command) {
	name := parent + " " + cmd.name
	m.add("### %s %s\n%s. %s", name, cmd.args, cmd.summary, cmd.about)
	for _, flags := range cmd.flagSections {
		m.flags(flags)
	}
	for _, member := range cmd.family {
		m.command(name, member)
	}
	if cmd.family == nil && cmd.examples != nil {
		m.WriteString("Examples:\n\n```\ntaskboard " + strings.Join(cmd.examples, "\ntaskboard ") + "\n```\n\n")
	}
}

// manPage writes taskboard(1) from the table of commands. App.ToMan would drop
// the names of flags' values and the examples, so only its renderer is used.
func manPage(version string) string {
	var r manual
	r.add(`# TASKBOARD 1 "" "taskboard %s"`, version)
	r.WriteString(manualOpening)
	r.flags(globalFlags())
	r.term("--help, -h", "show a command's flags and examples")
	r.term("--version", "print the version; it stands in place of a command")
	group := ""
	for _, cmd := range commands() {
		if cmd.group == "" {
			continue
		}
		if cmd.group != group {
			group = cmd.group
			r.terms("COMMANDS: "+strings.ToUpper(group), nil)
		}
		r.command("taskboard", cmd)
	}
	r.terms("EXIT STATUS", [][2]string{
		{"0", "Done."},
		{"1", "Failed."},
		{"2", "Bad usage, or an invalid task."},
		{"3", "A conflict: the task is held or not ready, or the action is not allowed."},
		{"4", "No such task, or nothing to claim."},
	})
	r.terms("ENVIRONMENT", [][2]string{
		{"TASKBOARD_DIR", "The board's folder. Without it or -C, the board is looked for in ., tasks and SharedWorkspace/tasks, from the current folder upwards."},
		{"TASKBOARD_ACTOR", "The name to act under. Without it or --as, git's user acts."},
		{"TASKBOARD_ARBITER", "The PostgreSQL connection string, for a board whose policy names an arbiter."},
		{"TASKBOARD_NOW", "Sets the clock at the start of the process, for tests: a time such as 2027-01-05T09:00:00Z."},
		{"NO_COLOR", "Turns colour off."},
		{"TASKBOARD_TASK, TASKBOARD_RUN, TASKBOARD_TOKEN", "Given to an agent, with TASKBOARD_DIR and TASKBOARD_ACTOR: its task, its run and its claim's token. The commands that it runs read them."},
		{"TASKBOARD_CONTEXT, TASKBOARD_CONVERSATION", "Given to an agent: fresh or resume, and the conversation's id."},
		{"TASKBOARD_JOB_TYPE, TASKBOARD_JOB_STATE", "Given to a tool that is polled: the task's job_type, and a file for its cursor."},
		{"TASKBOARD_ACCEPTANCE", "Given to a verify tool: the task's acceptance criteria."},
	})
	r.terms("FILES", [][2]string{
		{".taskboard.yaml", "The policy that all clones share. The folder that holds it is the board."},
		{".git/taskboard/local.yaml", "This clone's agents, tools and notify command."},
		{".git/taskboard/board.db", "This clone's database. If it is lost, it is rebuilt from git."},
	})
	r.add("# SEE ALSO\n**git**(1), **githooks**(5)")
	// Roff would print these as lookalikes that a shell does not take.
	literal := strings.NewReplacer(`\\`, `\\`, `\-`, `\-`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`)
	page := literal.Replace(string(md2man.Render([]byte(r.String()))))
	// The title line turns hyphenation on again, which would break up flags.
	return strings.Replace(page, ".SH NAME", ".nh\n.ad l\n.SH NAME", 1)
}

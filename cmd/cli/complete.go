package cli

import (
	"cmp"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store/market"
	"taskboard/store/task"
)

// fileNames is the answer that leaves the word to the shell's completion of paths.
const fileNames = ":files"

// completeCommand is what the scripts call, with the line up to the cursor as
// one argument after `--`. So the line is never parsed as a command, and nothing
// on it can run. It prints a candidate and its description on each line, and never fails.
func completeCommand() command {
	return command{name: "__complete", most: -1, run: func(c *call) error {
		l := completer{call: c, cmd: command{family: commands()}, dir: os.Getenv("TASKBOARD_DIR")}
		l.complete(shellWords(strings.Join(c.Args().Slice(), " ")))
		return nil
	}}
}

// shellWords splits a line as the three shells agree to. The last word may be empty or unfinished.
func shellWords(line string) (words []string) {
	var word strings.Builder
	var quote rune
	begun, escaped := false, false
	for _, r := range line {
		switch {
		case escaped:
			escaped = false
			if r == '\n' {
				continue
			}
			word.WriteRune(r)
		case r == '\\' && quote != '\'':
			escaped = true
			continue
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote == 0 && (r == ' ' || r == '\t' || r == '\n'):
			if begun {
				words = append(words, word.String())
			}
			word.Reset()
			begun = false
			continue
		default:
			word.WriteRune(r)
		}
		begun = true
	}
	return append(words, word.String())
}

// completer is a command line as far as it is typed.
type completer struct {
	*call
	cmd  command
	path []string
	dir  string
	// The word being completed is lead, such as "--status=", and then typed.
	lead, typed string
}

func (l *completer) flag(word string) cli.DocGenerationFlag {
	name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
	for _, f := range slices.Concat(l.cmd.flags, globalFlags()) {
		if valued := f.(cli.DocGenerationFlag); slices.Contains(f.Names(), name) && valued.TakesValue() {
			return valued
		}
	}
	return nil
}

func (l *completer) complete(words []string) {
	if len(words) < 2 {
		return
	}
	var open cli.DocGenerationFlag
	args, literal := 0, false
	for _, word := range words[1 : len(words)-1] {
		if !literal && open == nil && strings.HasPrefix(word, "-") {
			_, value, inline := strings.Cut(word, "=")
			literal, open = word == "--", l.flag(word)
			if !inline || open == nil {
				continue
			}
			word = value
		}
		at := slices.IndexFunc(l.cmd.family, func(member command) bool { return member.name == word })
		switch {
		case open != nil:
			if open.Names()[0] == "C" {
				l.dir = word
			}
			open = nil
		case at >= 0:
			l.cmd, l.path = l.cmd.family[at], append(l.path, word)
		case word != "help" || l.path != nil:
			args++
		}
	}

	l.typed = words[len(words)-1]
	isFlag := !literal && open == nil && strings.HasPrefix(l.typed, "-")
	name, value, inline := strings.Cut(l.typed, "=")
	if isFlag && inline {
		l.lead, l.typed, open = name+"=", value, l.flag(name)
	}
	switch {
	case open != nil:
		l.values(open)
	case l.lead != "":
	case isFlag:
		for _, f := range slices.Concat(l.cmd.flags, globalFlags(), []cli.Flag{toggle("help", "show help")}) {
			l.offer(dashes(f.Names()[0]), strings.ReplaceAll(f.(cli.DocGenerationFlag).GetUsage(), "`", ""))
		}
	case l.cmd.family != nil && args == 0:
		for _, member := range l.cmd.family {
			if member.group != "" || l.path != nil {
				l.offer(member.name, member.summary)
			}
		}
	case args == 1 && strings.HasPrefix(l.cmd.args, "NAME PATH"):
		l.printf(fileNames)
	case args == 0, l.cmd.args == "ID...":
		l.argument()
	case literal && strings.Contains(l.cmd.args, "COMMAND"):
		l.printf(fileNames)
	}
}

func (l *completer) offer(value, about string) {
	if strings.HasPrefix(value, l.typed) {
		l.printf("%s", strings.TrimSuffix(l.lead+value+"\t"+task.OneLine(about, 80), "\t"))
	}
}

func offerAll[S ~string](l *completer, values ...S) {
	for _, value := range values {
		l.offer(string(value), "")
	}
}

func (l *completer) argument() {
	args := l.cmd.args
	switch {
	case strings.Contains(args, "ID"):
		l.ids()
	case strings.HasPrefix(args, "NAME "): // a new one
	case strings.Contains(args, "DIR"), strings.Contains(args, "PATH"), strings.Contains(args, "FILE"):
		l.printf(fileNames)
	case strings.Contains(args, "|"):
		offerAll(l, strings.Split(args, "|")...)
	case args == "NAME" && l.path[0] == "agent", args == "[AGENT]":
		agents, _ := l.names()
		offerAll(l, agents...)
	case args == "NAME" && l.path[0] == "tool":
		_, tools := l.names()
		offerAll(l, tools...)
	case args == "NAME" && l.path[0] == "trigger":
		for _, t := range quietly(l, (*api.Board).Triggers, struct{}{}).Triggers {
			l.offer(t.Name, "")
		}
	case args == "NAME" && l.path[0] == "repo":
		l.repos()
	}
}

func (l *completer) values(f cli.DocGenerationFlag) {
	if _, isList := f.(repeated); isList {
		end := strings.LastIndexByte(l.typed, ',') + 1
		l.lead, l.typed = l.lead+l.typed[:end], l.typed[end:]
	}
	name, usage := f.Names()[0], f.GetUsage()
	listed, isChoice := f.(choice)
	switch {
	case isChoice:
		offerAll(l, listed.values...)
	case strings.Contains(usage, "`LABEL`"):
		l.labels()
	case name == "status":
		offerAll(l, task.Statuses()...)
	case name == "type":
		offerAll(l, task.Types()...)
	case name == "priority":
		offerAll(l, "1", "2", "3", "4", "5")
	case name == "market":
		offerAll(l, market.BuiltIn()...)
	case name == "format":
		offerAll(l, slices.Sorted(maps.Keys(graphFormats()))...)
	case name == "work-in":
		l.repos()
	case name == "verify", name == "tool-name", name == "setup":
		_, tools := l.names()
		offerAll(l, tools...)
	case name == "assignee", name == "then":
		offerAll(l, task.Human, task.AnyFresh)
		agents, _ := l.names()
		for _, agent := range agents {
			offerAll(l, "@"+agent, "@new:"+agent)
		}
	case name != "id" && strings.Contains(usage, "`ID`"):
		l.ids()
	case strings.Contains(usage, "`DIR`"), strings.Contains(usage, "`FILE`"):
		l.printf(fileNames)
	}
}

// hasBoard opens the board that the line names, without a word on stderr, and reports whether it could.
func (l *completer) hasBoard() bool {
	if rest, atHome := strings.CutPrefix(l.dir, "~/"); atHome {
		l.dir = cmp.Or(os.Getenv("HOME"), "~") + "/" + rest
	}
	dir, err := api.Find(l.dir)
	if err != nil {
		return false
	}
	l.opened, err = api.Open(l.ctx, dir, api.Options{Clock: l.process.Clock, Log: slog.New(slog.DiscardHandler), Reading: true})
	return err == nil
}

// quietly is a query whose result is empty if it fails.
func quietly[A, R any](l *completer, m method[A, R], args A) (result R) {
	if l.hasBoard() {
		result, _ = m(l.opened, l.ctx, args)
	}
	return result
}

func (l *completer) labels() {
	if !l.hasBoard() {
		return
	}
	_ = l.opened.Read(l.ctx, func(v api.View) error {
		_, labels, err := v.Vocabulary()
		offerAll(l, labels...)
		return err
	})
}

func (l *completer) names() (agents, tools []string) {
	if !l.hasBoard() {
		return nil, nil
	}
	return l.opened.Names()
}

func (l *completer) repos() {
	for _, r := range quietly(l, (*api.Board).Repos, struct{}{}).Repos {
		l.offer(r.Name, r.Path)
	}
}

// ids offers the tasks that the command can act on.
func (l *completer) ids() {
	var f api.Filter
	switch l.cmd.name {
	case "approve", "reject":
		f.Statuses = []string{string(task.InReview)}
	case "renew", "release":
		f.Statuses = []string{string(task.InProgress)}
	case "show", "diff", "log", "runs", "graph", "reopen", "comment":
		for _, status := range task.Statuses() {
			f.Statuses = append(f.Statuses, string(status))
		}
	}
	for _, row := range quietly(l, (*api.Board).List, f).Tasks {
		l.offer(string(row.ID), row.Title)
	}
}

package agent

import (
	"fmt"
	"regexp"
	"strings"

	"taskboard/gitsync/proc"
)

// maxConflicts bounds the list of files in conflict, in bytes.
const maxConflicts = 8 << 10

// Work is a task's place in a code repository.
type Work struct {
	// Repo is the repository's name on the board, and Dir the task's work tree.
	Repo, Dir string
	// Branch is the task's own, and Target the one on which it lands.
	Branch, Target string
	// Test is the command that the work must pass. It is empty if there is none.
	Test []string
	// Conflicts names the files in which merging the target left conflict markers.
	Conflicts []string
	// Failure is why the last round's work did not pass, with what the tests printed. A prompt shortens it.
	Failure string
	// Merged says that the work came back because of what landed meanwhile, which is now merged into Dir.
	Merged bool
}

// CommandLine gives a command as it is typed into a shell.
func CommandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = proc.Word(word)
		// A model types -count=1 without quotes, and a preset's rule has to match what it types.
		rest := strings.ReplaceAll(word, "=", "")
		if strings.HasPrefix(word, "-") && proc.Word(rest) == rest {
			words[i] = word
		}
	}
	return strings.Join(words, " ")
}

// commands are those that a preset allows for the work, each with any further arguments.
func (w *Work) commands() []string {
	if w == nil {
		return nil
	}
	commands := []string{"git status", "git diff", "git log", "git show", "git blame", "git ls-files"}
	if len(w.Test) > 0 {
		commands = append(commands, CommandLine(w.Test))
	}
	return commands
}

// scriptCommands are those inside a test command such as `sh -c 'make && make test'`.
// Gemini CLI looks through the shell, and asks for each of them.
func (w *Work) scriptCommands() (commands []string) {
	if w == nil || len(w.Test) != 3 || w.Test[1] != "-c" || !strings.HasSuffix(w.Test[0], "sh") {
		return nil
	}
	for _, part := range regexp.MustCompile(`&&|[|;()\n]`).Split(w.Test[2], -1) {
		if command := strings.TrimSpace(part); command != "" {
			commands = append(commands, command)
		}
	}
	return commands
}

func (w *Work) instructions(pulled bool) string {
	if w == nil {
		return ""
	}
	when := "When your run ends"
	if pulled {
		when = "When you say that it is done"
	}
	tests, gate := "This repository has no test command, so check your change yourself.", ""
	if len(w.Test) > 0 {
		tests = fmt.Sprintf("Test it there with `%s`.", Cut(CommandLine(w.Test), maxPiece))
		gate = " if that command passes on a clean checkout of the two merged"
	}
	return fmt.Sprintf("\nWork only in %s, this task's own work tree of the repository %s, on the branch %s.\n"+
		"- %s\n"+
		"- %s, the board commits your changes, and lands them on %s%s. Ignored files are left out. Your result becomes the commit's message.\n"+
		"- Read git as you like, but do not commit, switch branch, merge, rebase or push.\n",
		proc.Word(w.Dir), w.Repo, w.Branch, tests, when, w.Target, gate)
}

// setback says why the work has come back, if it has.
func (w *Work) setback() string {
	if w == nil || len(w.Conflicts) == 0 && w.Failure == "" {
		return ""
	}
	var p strings.Builder
	p.WriteString("\n## Why your work has not landed\n\nYour changes are still in the work tree.")
	if w.Merged {
		fmt.Fprintf(&p, " Other work has landed on %s meanwhile, and is now merged in. Keep what it does.", w.Target)
	}
	p.WriteString("\n")
	if len(w.Conflicts) > 0 {
		p.WriteString("\nThese files are in conflict. Edit each so that it has what both sides meant, and no conflict markers.\n")
		p.WriteString(frame(shorten(strings.Join(w.Conflicts, "\n"), maxConflicts), "kind", "conflicts"))
	}
	if w.Failure != "" {
		p.WriteString("\nIt did not pass the check. Mend the cause.\n")
		p.WriteString(frame(shorten(w.Failure, maxPiece), "kind", "check"))
	}
	return p.String()
}

package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode"

	"taskboard/gitsync/git"
	"taskboard/store/task"
)

// Message describes the commit that lands. Its text has been masked.
type Message struct {
	Author        git.Person
	Title, Result string
	Task, Run     string
}

// signPatience is how long a signing program may take, or wait for a passphrase.
const signPatience = time.Minute

// Squash makes the one commit that holds merged work, on its tip, and moves no
// ref. The committer is the repository's user, whose key signs it if commit.gpgSign
// is set. A failure to sign is an error, and never gives an unsigned commit.
func (r *Repo) Squash(ctx context.Context, m Merged, c Message) (string, error) {
	if err := m.clean(); err != nil {
		return "", err
	}
	if m.Unchanged {
		return "", errors.New("the work changes nothing")
	}
	env := identity(c.Author)
	if _, err := r.git(ctx, "-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"); err == nil {
		env = []string{"GIT_AUTHOR_NAME=" + c.Author.Name, "GIT_AUTHOR_EMAIL=" + c.Author.Email}
	}
	commit := call{dir: r.Dir, env: env, stdin: c.text()}
	args := []string{"-c", "i18n.commitEncoding=UTF-8", "commit-tree", "-p", m.Tip, m.Tree}
	// Unlike `git commit`, commit-tree does not read this setting.
	sign, err := r.git(ctx, "config", "--type=bool", "--default=false", "commit.gpgSign")
	if err != nil {
		return "", err
	}
	if sign != "true" {
		return commit.run(ctx, args...)
	}
	return r.signOnce(ctx, commit, append(args, "--gpg-sign"))
}

// signedDir holds the names of signed commits that wait to land.
func (r *Repo) signedDir() string { return filepath.Join(r.Home, "signed") }

// signOnce remembers its commit, so that a landing that waits does not ask for the key at every try.
func (r *Repo) signOnce(ctx context.Context, commit call, args []string) (string, error) {
	note := filepath.Join(r.signedDir(), task.Digest(fmt.Sprint(args, commit.env, commit.stdin)))
	if noted := readText(note); noted != "" {
		signed, err := r.resolve(ctx, noted)
		if err != nil || signed != "" {
			return signed, err
		}
	}
	limited, stop := context.WithTimeoutCause(ctx, signPatience, fmt.Errorf("the signing program did not answer within %v", signPatience))
	defer stop()
	signed, err := commit.run(limited, args...)
	if err != nil {
		return "", fmt.Errorf("commit.gpgSign is set in %s, and the commit cannot be signed; unlock or mend the key: %w", r.Dir, err)
	}
	return signed, writeText(note, signed)
}

func trailers(id, run string) []string {
	return []string{"Task: " + oneLine(id), "Run: " + oneLine(run)}
}

func oneLine(text string) string { return task.Fold(printable(text)) }

// printable keeps no control character but line ends and tabs.
func printable(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\n' && c != '\t' {
			return -1
		}
		return c
	}, text)
}

// text ends with the trailers. A line of the title or result is indented if it
// could pass for one of them, or would make git take the message to end there.
func (c Message) text() string {
	text := cmp.Or(oneLine(c.Title), oneLine(c.Task))
	if result := strings.TrimSpace(printable(c.Result)); result != "" {
		text += "\n\n" + result
	}
	text = regexp.MustCompile(`(?im)^((task|run)[ \t]*:|---|\S+ -+ >8 -+)`).ReplaceAllString(text, " $1")
	return text + "\n\n" + strings.Join(trailers(c.Task, c.Run), "\n") + "\n"
}

package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// Person is the author of a commit.
type Person struct{ Name, Email string }

// User returns who git would name as author here, or else the system's user.
func (r *Repo) User(ctx context.Context) Person {
	p := Person{os.Getenv("GIT_AUTHOR_NAME"), os.Getenv("GIT_AUTHOR_EMAIL")}
	if p.Name == "" || p.Email == "" {
		out, _, _ := r.asking.Do("user", func() (any, error) {
			// One caller's leaving must not give the others a wrong name.
			out, err := r.Run(context.WithoutCancel(ctx), "config", "-z", "--get-regexp", `^(user|author)\.(name|email)$`)
			return string(out), err
		})
		config := map[string]string{}
		for setting := range strings.SplitSeq(out.(string), "\x00") {
			key, value, _ := strings.Cut(setting, "\n")
			config[key] = value
		}
		p.Name = cmp.Or(p.Name, config["author.name"], config["user.name"])
		p.Email = cmp.Or(p.Email, config["author.email"], config["user.email"], os.Getenv("EMAIL"))
	}
	if p.Name == "" || p.Email == "" {
		login := "unknown"
		if u, err := user.Current(); err == nil {
			login = u.Username
		}
		p = Person{cmp.Or(p.Name, login), cmp.Or(p.Email, login+"@localhost")}
	}
	return p
}

// Has reports whether a commit exists now. Any other read may still find one
// that git has pruned, in a deleted pack that this process holds open.
func (r *Repo) Has(commit Hash) (bool, error) {
	r.objects.mu.Lock()
	err := r.objects.closePacks()
	r.objects.mu.Unlock()
	if err == nil {
		_, err = r.read(commit, plumbing.CommitObject, anySize)
	}
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Contains reports whether commit is tip or one of its ancestors. A commit that
// does not exist is neither.
func (r *Repo) Contains(ctx context.Context, tip, commit Hash) (bool, error) {
	if tip.IsZero() || commit.IsZero() {
		return false, nil
	}
	// The usual cases, the same commit or one on top, need no process.
	_, parent, err := r.commitHeader(tip)
	if err != nil {
		return false, err
	}
	if commit == tip || commit == parent {
		return true, nil
	}
	has, err := r.Has(commit)
	if !has {
		return false, err
	}
	_, err = r.Run(ctx, "merge-base", "--is-ancestor", commit.String(), tip.String())
	if exitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// Entry is a commit as Log reports it.
type Entry struct {
	Hash    Hash
	Author  Person
	At      time.Time
	Message string
}

// Log calls each for the commits of `git log args...` until it returns false.
// The args choose commits; they must not add to the output.
func (r *Repo) Log(ctx context.Context, each func(Entry) bool, args ...string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := command(ctx, r.Dir, nil, append([]string{
		"-c", "log.follow=false", "-c", "log.date=default", "-c", "grep.patternType=basic",
		"log", "-z", "--no-show-signature", "--no-mailmap", "--no-notes", "--no-color", "--no-decorate", "--encoding=UTF-8",
		"--format=tformat:%H%x00%an%x00%ae%x00%at%x00%B",
	}, args...)...)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return failure(cmd, err)
	}
	for in := bufio.NewReader(stdout); ; {
		var f [5]string
		for i := range f {
			f[i], err = in.ReadString(0)
			if err != nil {
				return failure(cmd, cmd.Wait())
			}
			f[i] = strings.TrimSuffix(f[i], "\x00")
		}
		seconds, _ := strconv.ParseInt(f[3], 10, 64)
		if !each(Entry{plumbing.NewHash(f[0]), Person{f[1], f[2]}, time.Unix(seconds, 0).UTC(), f[4]}) {
			stop()
			_ = cmd.Wait()
			return nil
		}
	}
}

// MergeText merges by lines. Unless the result is clean it has conflict markers.
func (r *Repo) MergeText(ctx context.Context, base, ours, theirs []byte) (merged []byte, clean bool, err error) {
	dir, err := os.MkdirTemp("", "taskboard-merge-")
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	args := []string{"merge-file", "--stdout"}
	for i, name := range []string{"ours", "base", "theirs"} {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, [][]byte{ours, base, theirs}[i], 0o600); err != nil {
			return nil, false, err
		}
		args = append(args, "-L", name, path)
	}
	merged, err = r.Run(ctx, args...)
	if conflicts := exitCode(err); conflicts > 0 && conflicts < 128 {
		return merged, false, nil
	}
	return merged, err == nil, err
}

package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/store/durable"
)

// How long a call to a remote may take when nobody is there to interrupt it.
const (
	askLimit      = 30 * time.Second
	transferLimit = 10 * time.Minute
)

// Remote is one branch of another repository. The git program reaches it, with
// its own credentials and transports. No error of a Remote holds a credential.
type Remote struct {
	Name, Branch string
	// Attended lets git ask for a password at the terminal, and lifts the time limits.
	Attended bool

	repo *Repo
}

// Remote finds the remote with this name. With no name it takes the branch's
// upstream, else origin, else the only one.
func (r *Repo) Remote(ctx context.Context, name, branch string) (Remote, error) {
	out, err := r.Run(ctx, "remote")
	if err != nil {
		return Remote{}, err
	}
	names := strings.Fields(string(out))
	wanted := []string{name}
	if name == "" {
		upstream, _ := r.Run(ctx, "config", "branch."+branch+".remote")
		wanted = []string{strings.TrimSpace(string(upstream)), "origin", strings.Join(names, " ")}
	}
	for _, name := range wanted {
		if slices.Contains(names, name) {
			return Remote{Name: name, Branch: branch, repo: r}, nil
		}
	}
	// What was asked for is not repeated: it may be a URL with a password.
	if len(names) == 0 {
		return Remote{}, fmt.Errorf("%w; add one with `git remote add origin URL`", ErrNoRemote)
	}
	return Remote{}, fmt.Errorf("%w; name one of these with --remote: %s", ErrNoRemote, strings.Join(names, ", "))
}

// ErrNoRemote says that no remote, or none of that name, is configured.
var ErrNoRemote = errors.New("no remote to sync with")

// String is the short name of the remote-tracking branch, such as origin/main.
func (m Remote) String() string { return m.Name + "/" + m.Branch }

func (m Remote) tracking() string { return "refs/remotes/" + m.String() }

// Tracked is where the remote-tracking branch stands, or zero.
func (m Remote) Tracked() (Hash, error) { return revParse(m.repo.Dir, m.tracking()) }

// Tip asks where the branch stands now. It is zero if the remote has no such branch.
func (m Remote) Tip(ctx context.Context) (Hash, error) {
	out, err := m.call(ctx, askLimit, "ls-remote", "--heads", "--", m.Name, heads+m.Branch)
	return listed(out, heads+m.Branch), err
}

// listed finds a ref in the output of ls-remote.
func listed(out []byte, ref string) Hash {
	for line := range strings.Lines(string(out)) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if name == ref {
			return plumbing.NewHash(hash)
		}
	}
	return Hash{}
}

// Fetch brings the branch's objects, and moves the remote-tracking branch unless that
// is locked. It writes no FETCH_HEAD, so it disturbs nobody's `git pull`.
func (m Remote) Fetch(ctx context.Context) error {
	if m.fetch(ctx, "+"+heads+m.Branch+":"+m.tracking()) == nil {
		return nil
	}
	return m.fetch(ctx, heads+m.Branch)
}

// Deepen brings the history that a shallow clone lacks, and reports whether there was any.
func (m Remote) Deepen(ctx context.Context) (bool, error) {
	if !exists(m.repo.CommonDir + "/shallow") {
		return false, nil
	}
	return true, m.fetch(ctx, heads+m.Branch, "--unshallow")
}

// fetch asks for a pack, however small: git keeps that from a gc until it has moved the ref.
func (m Remote) fetch(ctx context.Context, refspec string, flags ...string) error {
	m.repo.untidy.Add(packCharge)
	_, err := m.call(ctx, transferLimit, slices.Concat([]string{
		"-c", "core.fsync=" + Fsync, "-c", "fetch.unpackLimit=1",
		"fetch", "--quiet", "--refmap=", "--no-write-fetch-head", "--no-tags", "--no-prune", "--no-recurse-submodules",
	}, flags, []string{"--", m.Name, refspec})...)
	if err != nil {
		return err
	}
	return durable.Sync(m.repo.objects.dir + "/pack")
}

// Push moves the branch forward to commit. It never forces.
func (m Remote) Push(ctx context.Context, commit Hash) error {
	_, err := m.call(ctx, transferLimit, "-c", "core.fsync=reference", "-c", "advice.pushUpdateRejected=false", "push", "--quiet", "--no-follow-tags", "--no-recurse-submodules",
		"--", m.Name, commit.String()+":"+heads+m.Branch)
	return err
}

// ErrSilent says that a remote was given up on.
var ErrSilent = errors.New("did not answer")

func (m Remote) call(ctx context.Context, limit time.Duration, args ...string) ([]byte, error) {
	return m.callWith(ctx, limit, nil, args)
}

// callWith ends git with SIGTERM, on which it removes its locks and half-written packs.
// If git fails by itself, its output comes with the error, and may hold a credential.
func (m Remote) callWith(parent context.Context, limit time.Duration, env, args []string) ([]byte, error) {
	var cmd *exec.Cmd
	ctx := parent
	if m.Attended {
		// Only the terminal's own process group may read from it.
		cmd = command(ctx, m.repo.Dir, env, args...)
		cmd.SysProcAttr, cmd.Cancel = nil, func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	} else {
		var stop func()
		ctx, stop = context.WithTimeout(ctx, limit)
		defer stop()
		// A new session has no terminal, so ssh cannot ask either.
		cmd = command(ctx, m.repo.Dir, append([]string{"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never"}, env...), args...)
		cmd.SysProcAttr, cmd.Cancel = &syscall.SysProcAttr{Setsid: true}, func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	}
	out, err := output(cmd)
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a shared ssh connection outlives git
		return out, nil
	case ctx.Err() != nil:
		return nil, cmp.Or(parent.Err(), fmt.Errorf("%s %w within %v", m.Name, ErrSilent, limit))
	}
	return out, errors.New(m.redact(parent, err.Error()))
}

// redact takes the user, password and query out of every URL in text. Those of
// the remote's own URLs are also looked for as typed, since they may hold any character.
func (m Remote) redact(ctx context.Context, text string) string {
	fetchURLs, _ := m.repo.Run(ctx, "remote", "get-url", "--all", "--", m.Name)
	pushURLs, _ := m.repo.Run(ctx, "remote", "get-url", "--all", "--push", "--", m.Name)
	for url := range strings.Lines(string(fetchURLs) + string(pushURLs)) {
		if _, rest, _ := strings.Cut(url, "://"); strings.Contains(rest, "@") {
			user := rest[:strings.LastIndex(rest, "@")+1]
			text = strings.ReplaceAll(text, "://"+user, "://")
			// A transport that misreads the URL shows a piece of the password as the host.
			_, password, _ := strings.Cut(user, ":")
			for piece := range strings.FieldsFuncSeq(password, func(c rune) bool { return strings.ContainsRune(":@/?#", c) }) {
				if len(piece) > 2 {
					text = strings.ReplaceAll(text, piece, "***")
				}
			}
		}
	}
	return regexp.MustCompile(`://(?:[^/\s']*@)?([^\s'?]*)(?:\?[^\s']*)?`).ReplaceAllString(text, "://$1")
}

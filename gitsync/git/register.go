package git

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	// registerLimit bounds each call to a register's remote.
	registerLimit = 10 * time.Second
	// registerRemote is the name under which a register reaches its remote.
	registerRemote = "taskboard-register"
)

var (
	// ErrStale says that a register was not where the caller thought.
	ErrStale = errors.New("the ref has moved")
	// ErrDeclined says that the remote has answered that it will not move a register.
	ErrDeclined = errors.New("declined")
	// ErrNoFile says that a register's ref names something other than a commit with its file.
	ErrNoFile = errors.New("no such file")
)

// Register is a ref of a remote that holds one file, in a commit with no parent, and moves by
// compare and swap. Its objects pass through a scratch folder and no local ref names them,
// so the repository does not grow, and a gc there has nothing of it to take.
type Register struct {
	Ref, File string
	// Limit is the largest file that is read.
	Limit int

	remote Remote
}

// Value is a register's file, and the commit that holds it. The zero Value stands for no ref.
type Value struct {
	Commit Hash
	Data   []byte

	objects map[Hash][]byte
}

// Register names one of the remote's refs. Calls to it never ask for a password.
func (m Remote) Register(ref, file string, limit int) Register {
	m.Attended = false
	return Register{Ref: ref, File: file, Limit: limit, remote: m}
}

// Value makes a commit of data, in memory. The data must be unique: git tells
// everyone who pushes the commit that is already there that they have succeeded.
func (g Register) Value(data []byte) Value {
	v := Value{Data: data, objects: map[Hash][]byte{}}
	add := func(kind plumbing.ObjectType, body []byte) Hash {
		hash := hashOf(kind, body)
		v.objects[hash] = append(fmt.Appendf(nil, "%s %d\x00", kind, len(body)), body...)
		return hash
	}
	blob := add(plumbing.BlobObject, data)
	tree := add(plumbing.TreeObject, append([]byte("100644 "+g.File+"\x00"), blob[:]...))
	commit := Commit{Author: Person{"taskboard", "taskboard@taskboard.invalid"}, At: time.Now().UTC(), Message: "Update " + g.File}
	v.Commit = add(plumbing.CommitObject, commit.encode(tree, Hash{}))
	return v
}

// Tip asks which commit the register holds. It is zero if there is no such ref.
func (g Register) Tip(ctx context.Context) (Hash, error) {
	out, err := g.call(ctx, nil, "ls-remote", "--", registerRemote, g.Ref)
	return listed(out, g.Ref), err
}

// Fetch reads the register.
func (g Register) Fetch(ctx context.Context) (Value, error) {
	dir, err := g.scratch()
	if err != nil {
		return Value{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	env := g.objectsIn(dir)
	_, failed := g.call(ctx, env, "-c", "fetch.negotiationAlgorithm=noop", "-c", "core.fsync=none", "fetch", "--quiet", "--no-write-fetch-head",
		"--no-tags", "--no-prune", "--no-recurse-submodules", "--no-auto-gc", "--no-write-commit-graph", "--", registerRemote, g.Ref)
	if errors.Is(failed, ErrSilent) {
		return Value{}, failed
	}
	commit, err := g.onlyCommit(ctx, dir)
	if err != nil {
		return Value{}, err
	}
	if failed != nil || commit.IsZero() {
		// There is no such ref, or the repository has its commit already, or it has a history.
		commit, err = g.Tip(ctx)
		if err != nil || commit.IsZero() {
			return Value{}, err
		}
	}
	if failed != nil {
		return Value{}, fmt.Errorf("%w: %w", ErrStale, failed)
	}
	data, err := g.read(ctx, env, commit)
	return Value{Commit: commit, Data: data}, err
}

// onlyCommit gives the commit in a folder of objects, or zero unless there is exactly one.
func (g Register) onlyCommit(ctx context.Context, dir string) (Hash, error) {
	out, err := output(command(ctx, g.remote.repo.Dir, []string{"GIT_OBJECT_DIRECTORY=" + dir},
		"--no-replace-objects", "cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)"))
	if err != nil || bytes.Count(out, []byte("commit ")) != 1 {
		return Hash{}, err
	}
	_, rest, _ := strings.Cut(string(out), "commit ")
	name, _, _ := strings.Cut(rest, "\n")
	return plumbing.NewHash(name), nil
}

func (g Register) read(ctx context.Context, env []string, commit Hash) ([]byte, error) {
	file := commit.String() + ":" + g.File
	check := command(ctx, g.remote.repo.Dir, env, "cat-file", "--batch-check=%(objecttype) %(objectsize)")
	check.Stdin = strings.NewReader(commit.String() + "\n" + file + "\n")
	out, err := output(check)
	if err != nil {
		return nil, err
	}
	words := strings.Fields(string(out))
	if len(words) != 4 || words[1] == "missing" {
		return nil, ErrStale
	}
	if words[2] != "blob" {
		return nil, fmt.Errorf("%w: %s", ErrNoFile, g.File)
	}
	size, err := strconv.Atoi(words[3])
	if err != nil || size > g.Limit {
		return nil, fmt.Errorf("%s is %w", g.File, ErrTooLarge)
	}
	return output(command(ctx, g.remote.repo.Dir, env, "cat-file", "blob", file))
}

// Swap moves the register from old to a value that Value made. After ErrStale or ErrDeclined this call
// has not moved it; a remote may decline for the very reason that it has moved. After any other error it may have.
func (g Register) Swap(ctx context.Context, old Hash, next Value) error {
	dir, err := g.scratch()
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := next.writeTo(dir); err != nil {
		return err
	}
	lease := "--force-with-lease=" + g.Ref + ":"
	if !old.IsZero() {
		lease += old.String()
	}
	out, err := g.call(ctx, g.objectsIn(dir), "-c", "push.pushOption=", "-c", "push.negotiate=false", "push", "--porcelain", lease,
		"--no-force-if-includes", "--no-verify", "--no-signed", "--no-follow-tags", "--no-recurse-submodules", "--", registerRemote, next.Commit.String()+":"+g.Ref)
	if err == nil {
		return nil
	}
	_, status, _ := strings.Cut(string(out), ":"+g.Ref+"\t")
	status, _, _ = strings.Cut(status, "\n")
	reason, declined := strings.CutPrefix(status, "[remote rejected] ")
	switch {
	case strings.HasPrefix(status, "[rejected]"):
		return ErrStale
	case !declined:
		return err
	case strings.Contains(reason, "lock ref"), strings.Contains(reason, "failed to lock"), strings.Contains(reason, "failed to update ref"):
		return fmt.Errorf("%w, or is locked", ErrStale)
	}
	return fmt.Errorf("%w: %s", ErrDeclined, g.remote.redact(ctx, strings.Trim(reason, "()")))
}

func (v Value) writeTo(dir string) error {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	for hash, object := range v.objects {
		packed.Reset()
		w.Reset(&packed)
		_, err := w.Write(object)
		path := loosePath(dir, hash)
		err = cmp.Or(err, w.Close(), os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, packed.Bytes(), 0o444))
		if err != nil {
			return err
		}
	}
	return nil
}

// scratch makes a folder for one call's objects, and removes those that killed processes have left.
func (g Register) scratch() (string, error) {
	parent := g.remote.repo.Home("scratch")
	left, _ := os.ReadDir(parent)
	for _, entry := range left {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "")
}

// objectsIn has git write objects to dir, and still find the repository's own.
func (g Register) objectsIn(dir string) []string {
	// Unquoted, a colon in the path would divide it.
	quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(g.remote.repo.objects.dir) + `"`
	return []string{"GIT_OBJECT_DIRECTORY=" + dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quoted}
}

// call reaches the remote under another name, which has only the settings that say how to get there. Under its
// own, git would push to each of its URLs, obey `mirror`, and point a tracking ref at a commit in the scratch folder.
func (g Register) call(ctx context.Context, env []string, args ...string) ([]byte, error) {
	out, err := g.remote.repo.Run(ctx, "config", "--null", "--get-regexp", `^remote\.`)
	if err != nil && ExitCode(err) != 1 {
		return nil, err
	}
	settings := map[string][]string{}
	for entry := range strings.SplitSeq(string(out), "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		settings[key] = append(settings[key], value)
	}
	of := func(key string) []string { return settings["remote."+g.remote.Name+"."+key] }
	if len(of("url")) == 0 {
		return nil, ErrNoRemote
	}
	var flags []string
	for _, key := range []string{"url", "pushurl", "proxy", "proxyauthmethod", "receivepack", "uploadpack", "vcs"} {
		if len(of(key)) == 0 || key == "pushurl" && slices.Contains(of(key), of("url")[0]) {
			continue
		}
		// Any user can read a process's arguments, and a URL may hold a password.
		variable := "TASKBOARD_REMOTE_" + strings.ToUpper(key)
		env = append(slices.Clip(env), variable+"="+of(key)[0])
		flags = append(flags, "--config-env", "remote."+registerRemote+"."+key+"="+variable)
	}
	return g.remote.callWith(ctx, registerLimit, env, append(flags, args...))
}

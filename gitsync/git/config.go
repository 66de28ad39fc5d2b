package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"taskboard/store/durable"
)

// User returns who git would name as author here, or else the system's user.
func (r *Repo) User(ctx context.Context) Person {
	p := Person{os.Getenv("GIT_AUTHOR_NAME"), os.Getenv("GIT_AUTHOR_EMAIL")}
	if p.Name == "" || p.Email == "" {
		out, _ := r.Run(ctx, "config", "-z", "--get-regexp", `^(user|author)\.(name|email)$`) // it fails if there is none
		config := map[string]string{}
		for setting := range strings.SplitSeq(string(out), "\x00") {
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

// remoteSettings says whether a configuration names a remote, and whether it includes other files.
type remoteSettings struct{ named, includes bool }

// HasRemote reports whether the repository's own configuration names a remote.
// It starts a process only if that includes other files, and names none itself.
func (r *Repo) HasRemote() bool {
	path := filepath.Join(r.CommonDir, "config")
	found, _ := r.settings.Load(path, func() (s remoteSettings, _ error) { // unread, it names none
		text, err := os.ReadFile(path)
		for line := range strings.Lines(strings.ToLower(string(text))) {
			line = strings.TrimSpace(line)
			s.named = s.named || strings.HasPrefix(line, `[remote "`)
			s.includes = s.includes || strings.HasPrefix(line, "[include")
		}
		return s, err
	})
	if found.named || !found.includes {
		return found.named
	}
	urls, _ := r.Run(context.Background(), "config", "--local", "--includes", "--get-regexp", `^remote\..*\.url$`) // it fails if there is none
	return len(urls) > 0
}

// SetConfig sets a key in the repository's own configuration. Git would put the new file in
// place unsynced, and a power cut could leave it empty. So git edits a copy, which is also its lock.
func (r *Repo) SetConfig(ctx context.Context, key, value string) error {
	now, err := r.Run(ctx, "config", "--local", key)
	if err == nil && string(now) == value+"\n" {
		return nil
	}
	path, err := filepath.EvalSymlinks(filepath.Join(r.CommonDir, "config"))
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	lock, err := os.OpenFile(path+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if errors.Is(err, fs.ErrExist) {
		return lockedError(path + ".lock")
	} else if err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if err == nil {
		_, err = lock.Write(text)
	}
	err = errors.Join(err, lock.Chmod(info.Mode().Perm()), lock.Close())
	if err == nil {
		_, err = r.Run(context.WithoutCancel(ctx), "config", "--file", lock.Name(), key, value)
	}
	if err == nil {
		err = durable.Sync(lock.Name())
	}
	if err != nil {
		return errors.Join(err, os.Remove(lock.Name()))
	}
	return os.Rename(lock.Name(), path)
}

// AddInfo makes sure that a file in .git/info, such as exclude or attributes, has a line.
func (r *Repo) AddInfo(name, line string) error {
	path := filepath.Join(r.CommonDir, "info", name)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.Contains(strings.Split(string(data), "\n"), line) {
		return nil
	}
	if len(data) > 0 && data[len(data)-1] != '\n' {
		data = append(data, '\n')
	}
	if err := durable.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, append(data, line+"\n"...), 0o666); err != nil {
		return err
	}
	return durable.Sync(filepath.Dir(path))
}

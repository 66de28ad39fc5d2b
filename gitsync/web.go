package gitsync

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/store/config"
	"taskboard/store/durable"
	"taskboard/store/task"
)

const (
	// webTokenFile names the file that has the token, so that a process with another HOME finds it.
	webTokenFile = "web-token"
	webTokenPair = "WEB_TOKEN="
	webURLFile   = "web-url"
)

func webSecrets(repo *git.Repo) config.Secrets {
	path, _ := os.ReadFile(repo.Home(webTokenFile)) // the board has not been served yet
	return config.Secrets{File: string(path)}.Loaded()
}

// webSecretsName has the clone's id, so that a copy which has become a clone of its own gets its own token.
func (cl *Clone) webSecretsName() string { return "web-" + task.Digest(cl.id) }

// WebToken reads the web board's token. The error is fs.ErrNotExist if this clone has none.
func (cl *Clone) WebToken() (string, error) {
	stored := webSecrets(cl.repo)
	if !strings.HasPrefix(filepath.Base(stored.File), cl.webSecretsName()) {
		return "", fs.ErrNotExist
	}
	if stored.Unread != nil {
		return "", stored.Unread
	}
	for _, pair := range stored.Pairs {
		token, found := strings.CutPrefix(pair, webTokenPair)
		if found && token != "" {
			return token, nil
		}
	}
	return "", fmt.Errorf("%s holds no token", stored.File)
}

// KeepWebToken makes a token if this clone has none, or with replace in any case.
func (cl *Clone) KeepWebToken(replace bool) error {
	_, err := cl.WebToken()
	if !replace && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	before := webSecrets(cl.repo)
	stored, err := config.StoreSecretsAs(cl.webSecretsName(), []string{webTokenPair + rand.Text()})
	if err != nil {
		return err
	}
	if before.File != "" && !replace {
		cl.log.Warn("the web board's token is gone, so it has a new one, and each device must sign in again", "file", before.File)
	}
	if strings.HasPrefix(stored.File, cl.Workspace()+"/") {
		cl.log.Warn("the web board's token lies in the folder that agents work in; give them another with `agent add --dir`", "file", stored.File)
	}
	return durable.Replace(cl.Home(webTokenFile), []byte(stored.File))
}

// WebURL is the origin at which the web board was last served, or "".
func (cl *Clone) WebURL() string {
	origin, _ := os.ReadFile(cl.Home(webURLFile)) // the board has not been served yet
	return string(origin)
}

// SetWebURL has every process of this clone link to an origin, or with "" to none.
func (cl *Clone) SetWebURL(origin string) error {
	return durable.Replace(cl.Home(webURLFile), []byte(origin))
}

package repo

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"taskboard/store/secret"
)

// Secrets gives the KEY=VALUE pairs with a secret in the files that Copy names, for secret.New.
func (r *Repo) Secrets(ctx context.Context) ([]string, error) {
	paths, err := r.copies(ctx, r.Copy...)
	return secretsIn(r.Dir, paths), err
}

// maxSettings is the size of the largest file that is read for secrets.
const maxSettings = 1 << 20

func secretsIn(dir string, paths []string) (pairs []string) {
	if len(paths) == 0 {
		return nil
	}
	// A name and its value, as in .env, JSON, YAML, TOML and .npmrc.
	setting := regexp.MustCompile(`([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"'{\[/][^\r\n]*|/[^/\s][^\r\n]*))`)
	privateKey := regexp.MustCompile(`(?s)PRIVATE KEY-----(.*?)-----END`)
	for _, path := range paths {
		info, err := os.Stat(filepath.Join(dir, path))
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxSettings {
			continue
		}
		text := readText(filepath.Join(dir, path))
		if strings.Contains(text, "\x00") {
			continue
		}
		for _, found := range setting.FindAllStringSubmatch(text, -1) {
			bare, _, _ := strings.Cut(found[4], " #")
			pairs = append(pairs, found[1]+"="+found[2]+found[3]+strings.TrimSpace(bare))
		}
		for _, found := range privateKey.FindAllStringSubmatch(text, -1) {
			for line := range strings.FieldsSeq(strings.ReplaceAll(found[1], `\n`, "\n")) {
				pairs = append(pairs, "PRIVATE_KEY="+line)
			}
		}
		// A file that holds one word is named for it, as secrets/api_key is.
		if len(strings.Fields(text)) == 1 && !strings.Contains(strings.TrimRight(text, "=\r\n"), "=") {
			pairs = append(pairs, plain(path)+"="+strings.TrimSpace(text))
		}
	}
	return slices.DeleteFunc(pairs, func(pair string) bool { return !secret.In(pair) })
}

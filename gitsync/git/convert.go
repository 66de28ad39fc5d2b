package git

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// Git converts between blobs and files: core.autocrlf, attributes and filters all have a say.

// toBlobs stores files as `git add` would, but stages nothing.
func (c checkout) toBlobs(ctx context.Context, paths []string) ([]Hash, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	var in bytes.Buffer
	for _, path := range paths {
		in.WriteString(`"` + quote.Replace(path) + "\"\n")
	}
	cmd := quietly(ctx, c.dir, nil, "-c", "core.safecrlf=false", "hash-object", "-w", "--stdin-paths")
	cmd.Stdin = &in
	out, err := output(cmd)
	if err != nil {
		return nil, err
	}
	var hashes []Hash
	for line := range strings.FieldsSeq(string(out)) {
		hashes = append(hashes, plumbing.NewHash(line))
	}
	if len(hashes) != len(paths) {
		return nil, fmt.Errorf("git hash-object named %d of %d files", len(hashes), len(paths))
	}
	return hashes, nil
}

// toFiles returns the bytes that `git checkout` would write for each Path and New.
func (c checkout) toFiles(ctx context.Context, blobs []Change) ([][]byte, error) {
	if len(blobs) == 0 {
		return nil, nil
	}
	var in bytes.Buffer
	for _, b := range blobs {
		fmt.Fprintf(&in, "%s %s\n", b.New, strings.ReplaceAll(b.Path, "\n", "?"))
	}
	// The size that git can print is the one before conversion, so a random line divides the files.
	divider := rand.Text()
	cmd := quietly(ctx, c.dir, nil, "cat-file", "--filters", "--buffer", "--batch="+divider)
	cmd.Stdin = &in
	out, err := output(cmd)
	if err != nil {
		return nil, err
	}
	files := bytes.Split(out, []byte(divider+"\n"))[1:]
	if len(files) != len(blobs) {
		return nil, fmt.Errorf("git cat-file found %d of %d files; run `git fsck`", len(files), len(blobs))
	}
	for i := range files {
		files[i] = bytes.TrimSuffix(files[i], []byte("\n"))
	}
	return files, nil
}

// sparseRule returns a test for the new files that a sparse checkout leaves out.
func (c checkout) sparseRule(ctx context.Context) (leftOut func(path string) bool) {
	everything := func(string) bool { return false }
	rules, err := os.ReadFile(filepath.Join(c.gitDir, "info", "sparse-checkout"))
	if err != nil {
		return everything
	}
	on, _ := output(command(ctx, c.dir, nil, "config", "--type=bool", "core.sparseCheckout"))
	if string(on) != "true\n" {
		return everything
	}
	var patterns []gitignore.Pattern
	for line := range strings.Lines(string(rules)) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, nil))
		}
	}
	wanted := gitignore.NewMatcher(patterns)
	return func(path string) bool { return !wanted.Match(strings.Split(path, "/"), false) }
}

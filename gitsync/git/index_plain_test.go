package git

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// aged makes the index younger than any of its entries.
const aged = "; touch -t 203701010000 .git/index"

func TestPlainIndexIsWhatGitWrites(t *testing.T) {
	t.Parallel()
	f, random := newRepo(t), rand.New(rand.NewPCG(1, 2))
	c := checkout{f.Dir, f.GitDir}
	f.sh("git update-index --assume-unchanged b.md")
	names := []string{"a", "a-b", "a.md", "a0", "sub", "é 12345678"}
	blobs := []Hash{plumbing.NewHash(f.sh("git rev-parse :a.md")[:40]), plumbing.NewHash(f.sh("git rev-parse :b.md")[:40])}
	spliced := 0
	for round := range 30 {
		if round%4 == 0 {
			f.sh("git write-tree") // fills the extension TREE
		}
		f.sh(":" + aged)
		plain := openPlainIndex(c.index())
		if plain == nil {
			t.Fatalf("round %d: the index is not plain", round)
		}
		had := plain.entries(nil)
		var swaps []indexSwap
		for name := range had {
			if name != "b.md" && len(name)%5 == round%7 {
				swaps = append(swaps, indexSwap{Path: name})
			}
		}
		for range 1 + random.IntN(3) {
			name := fmt.Sprint(names[random.IntN(len(names))], []string{"", ".md", ".md", ".md"}[random.IntN(4)])
			for range random.IntN(3) {
				name = path.Join(names[random.IntN(len(names))], name)
			}
			mode := []filemode.FileMode{filemode.Regular, filemode.Executable}[random.IntN(2)]
			if _, has := had[name]; !has || had[name].Version.Mode != mode {
				swaps = append(swaps, indexSwap{Path: name, To: indexEntry{Version: version{mode, blobs[random.IntN(2)]}}})
			}
		}
		if plain.swapped(swaps) != nil {
			spliced++
		}
		plain.close()

		f.sh("cp -p .git/index .git/by-git")
		byGit := newIndexWriter(f.Dir, f.GitDir+"/by-git")
		check(t, byGit.startGit())
		check(t, byGit.finish(swaps))
		draft, err := c.startDraft()
		check(t, err)
		check(t, draft.finish(swaps))
		check(t, os.Rename(c.draft(), c.index()))
		// Git would also drop the outdated tree of a folder that has become a file, so trees are compared by what comes of them.
		const look = "export GIT_INDEX_FILE=.git/by-git; git ls-files --stage --debug -v; git write-tree; git fsck --no-dangling"
		want := f.sh(look)
		if got := f.sh("cp -p .git/index .git/by-git; " + look); got != want {
			t.Fatalf("round %d, after %v:\ngot  %q\nwant %q", round, swaps, got, want)
		}
	}
	if spliced < 10 || spliced == 30 {
		t.Errorf("%d of 30 rounds went without git; both ways are to be tried", spliced)
	}
}

func TestPlainIndexReadsWhatGitLists(t *testing.T) {
	t.Parallel()
	f := newRepo(t)
	f.sh("put sub0 x; put sub-x x; ln -s a.md link; git add .; git update-index --assume-unchanged b.md; cp .git/index .git/v4; GIT_INDEX_FILE=.git/v4 git update-index --index-version 4" + aged)
	plain := openPlainIndex(f.GitDir + "/index")
	defer plain.close()
	for _, paths := range [][]string{nil, {"sub"}, {"su", "b.md", "link", "sub/c.md", "z"}} {
		want, err := readIndex(t.Context(), f.Dir, f.GitDir+"/v4", paths)
		check(t, err)
		if got := plain.entries(paths); !maps.Equal(got, want) || len(got) == 0 {
			t.Errorf("%q: got %v, want %v", paths, got, want)
		}
	}
}

func TestOtherIndexesAreLeftToGit(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"git update-index --split-index" + aged,
		"git update-index --index-version 4" + aged,
		"git update-index --skip-worktree a.md" + aged,
		"git update-index --force-untracked-cache" + aged,
		`printf '100644 %s 2\tx\n' $(git rev-parse :a.md) | git update-index --index-info` + aged,
		"touch -r a.md .git/index",
	} {
		f := newRepo(t)
		f.sh(script)
		if openPlainIndex(f.GitDir+"/index") != nil {
			t.Errorf("plain after %s", script)
		}
	}
}

func TestDamagedIndexCausesNoPanic(t *testing.T) {
	t.Parallel()
	f := newRepo(t)
	sound, file := []byte(f.sh("cat .git/index")), f.GitDir+"/damaged"
	for at := range sound {
		flipped := bytes.Clone(sound)
		flipped[at] ^= 0x7f
		for _, data := range [][]byte{sound[:at], flipped} {
			check(t, os.WriteFile(file, data, 0o666))
			check(t, os.Chtimes(file, commitOf(nil).At.AddDate(10, 0, 0), commitOf(nil).At.AddDate(10, 0, 0)))
			if plain := openPlainIndex(file); plain != nil {
				plain.entries(nil)
				plain.root()
				plain.swapped([]indexSwap{{Path: "sub/c.md"}})
				plain.close()
			}
		}
	}
}

package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"taskboard/gitsync/proc"
	"taskboard/store/durable"
)

// keepNote in a .keep file tells ours from those of a fetch or a person.
const keepNote = "taskboard: about to be committed\n"

// addPack makes a pack durable, and safe from git's housekeeping until releasePacks.
//
// A repack or prune deletes what no ref reached when it began, even if one does by
// then. Only a pack with a .keep file is spared (see --keep in git-index-pack(1)),
// so we write no loose objects.
func (s *objectStore) addPack(sum Hash, pack, index []byte) error {
	name := s.packName(sum)
	dir := filepath.Dir(name)
	if err := durable.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if exists(name+".idx") && exists(name+".pack") { // from an earlier try
		return errors.Join(keepPack(name), durable.Sync(dir))
	}
	var both errgroup.Group
	err := errors.Join(dropPack(name), keepPack(name))
	if err == nil {
		// Whatever the umask, all who share the repository can read them.
		both.Go(func() error { return createSynced(name+".pack", pack, 0o444, true) })
		both.Go(func() error { return createSynced(name+".tmp", index, 0o444, true) })
		err = both.Wait()
	}
	if err == nil {
		proc.Step("build.pack-written")
		// Git finds a pack by its index, so that comes last.
		err = os.Rename(name+".tmp", name+".idx")
	}
	if err != nil {
		return errors.Join(err, dropPack(name))
	}
	return durable.Sync(dir)
}

func (s *objectStore) packName(sum Hash) string { return fmt.Sprintf("%s/pack/pack-%s", s.dir, sum) }

func keepPack(name string) error {
	if exists(name + ".keep") {
		return nil
	}
	return os.WriteFile(name+".keep", []byte(keepNote), 0o666)
}

// releasePacks gives all our packs but one to git's housekeeping. That of a landing
// which failed must stay kept until the next is built, as it may be the same again.
func (s *objectStore) releasePacks(but Hash) {
	dir := filepath.Join(s.dir, "pack")
	files, _ := os.ReadDir(dir)
	for _, f := range files {
		name, ok := strings.CutSuffix(dir+"/"+f.Name(), ".keep")
		if !ok || name == s.packName(but) {
			continue
		}
		note, _ := os.ReadFile(name + ".keep")
		if string(note) != keepNote {
			continue
		}
		if exists(name + ".idx") {
			_ = os.Remove(name + ".keep")
		} else {
			_ = dropPack(name)
		}
	}
}

// dropPack removes a pack that was never finished.
func dropPack(name string) error {
	return errors.Join(remove(name+".tmp"), remove(name+".pack"), remove(name+".keep"))
}

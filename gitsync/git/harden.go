package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"taskboard/store/durable"
)

// Fsync is the value of core.fsync with which git syncs all that a commit writes. By default
// it syncs no loose object, ref or index (git-config(1)), and with no value does it sync a folder.
const Fsync = "added,reference"

// hardenedFile has the time before which every loose object is known to be durable.
const hardenedFile = "hardened"

// Harden makes a branch durable as it stands, whichever git has moved it: its objects,
// and then its ref and the index that goes with it. With no branch it stops after the objects.
func (r *Repo) Harden(branch string) error {
	if err := r.hardenObjects(); err != nil || branch == "" {
		return err
	}
	files := []string{filepath.Join(r.CommonDir, heads+branch)}
	folders := r.refFolders(branch)
	if r.reftable {
		files, _ = filepath.Glob(filepath.Join(r.CommonDir, "reftable", "*"))
	} else if !exists(files[0]) {
		files[0], folders = filepath.Join(r.CommonDir, "packed-refs"), append(folders, r.CommonDir)
	}
	c, err := r.checkoutOf(branch)
	if err == nil && !c.none() {
		files, folders = append(files, c.index()), append(folders, c.gitDir)
	}
	return durable.Sync(append(files, folders...)...)
}

// HardenLanded is Harden for a tip that Land has set. Only a landing that is still under way, or was killed, leaves anything to do.
func (r *Repo) HardenLanded(branch string) error {
	if !exists(r.Home(intentFile)) {
		return nil
	}
	return durable.Sync(r.refFolders(branch)...)
}

// HardenSetup makes durable what `git init`, `git clone` and the installing of hooks have written, and the way to it.
func (r *Repo) HardenSetup() error {
	if err := r.hardenObjects(); err != nil {
		return err
	}
	if err := durable.SyncTree(r.CommonDir, r.objects.dir, r.Home()); err != nil {
		return err
	}
	folders := []string{r.objects.dir, filepath.Join(r.objects.dir, "pack"), r.Home(), filepath.Join(r.Dir, ".git")}
	for dir := r.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	return durable.Sync(folders...)
}

// refFolders lists the folders whose names say where a branch is.
func (r *Repo) refFolders(branch string) []string {
	if r.reftable {
		return []string{filepath.Join(r.CommonDir, "reftable")}
	}
	folders := []string{filepath.Join(r.CommonDir, heads)}
	for dir := range parents(branch) {
		folders = append(folders, filepath.Join(r.CommonDir, heads+dir))
	}
	return folders
}

// hardenObjects syncs the loose objects that have come since it last did. Git syncs its packs.
func (r *Repo) hardenObjects() error {
	var since time.Time
	info, err := os.Stat(r.Home(hardenedFile))
	if err == nil && !info.ModTime().After(time.Now()) {
		since = info.ModTime()
	}
	if len(r.objects.looseSince(since)) == 0 {
		return nil
	}
	// The stamp comes before the list that counts, so it vouches for nothing that comes later.
	// Where none can be written, the same objects are synced again next time.
	_ = durable.MkdirAll(r.Home(), 0o777)
	stamp, errStamp := os.CreateTemp(r.Home(), hardenedFile+"-*")
	paths := []string{r.objects.dir, filepath.Join(r.objects.dir, "pack")}
	for _, object := range r.objects.looseSince(since) {
		paths = append(paths, object, filepath.Dir(object))
	}
	err = durable.Sync(paths...)
	if errStamp == nil && (errors.Join(err, stamp.Close()) != nil || os.Rename(stamp.Name(), r.Home(hardenedFile)) != nil) {
		_ = os.Remove(stamp.Name())
	}
	return err
}

// looseSince goes by the time of the last change of status, since git writes an object before it gives it its name.
func (s *objectStore) looseSince(since time.Time) (objects []string) {
	changed := func(path string) bool {
		var stat unix.Stat_t
		return unix.Lstat(path, &stat) == nil && !time.Unix(stat.Ctim.Unix()).Before(since)
	}
	folders, _ := os.ReadDir(s.dir)
	for _, folder := range folders {
		dir := filepath.Join(s.dir, folder.Name())
		if len(folder.Name()) != 2 || !changed(dir) {
			continue
		}
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if path := filepath.Join(dir, file.Name()); changed(path) {
				objects = append(objects, path)
			}
		}
	}
	return objects
}

// BeforeBoot reports whether a file was last written before the machine started.
func BeforeBoot(info fs.FileInfo) bool {
	var up unix.Timespec
	return unix.ClockGettime(uptimeClock, &up) == nil && time.Since(info.ModTime()) > time.Duration(up.Nano())
}

package testscript

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// An inode is a file, link or folder: as programs see it, and as it was last synced.
type inode struct {
	mode               fs.FileMode
	data, syncedData   string
	names, syncedNames map[string]*inode
	// offset is where the next write goes, or -1 for the end.
	offset int
}

func newInode(mode fs.FileMode) *inode {
	return &inode{mode: mode, names: map[string]*inode{}}
}

// A disk follows a trace through the files below one folder.
type disk struct {
	world
	top *inode
	// folders has each thread's working folder, and syncing what its sync under way will have made durable.
	folders map[string]string
	syncing map[string]func()
	// lost matches the paths whose syncs are taken out.
	lost *regexp.Regexp
	// answers counts the HTTP answers that told of success.
	answers int
	// torn lists the files that got their names before their content was synced.
	torn []string
}

// elsewhere is a folder that stands for the rest of the world, which no cut touches:
// the remote, what commands have said, and what agents have done.
const elsewhere = "elsewhere"

// An image is what a disk holds, by path. A hard link is the same inode twice.
type image map[string]imageFile

type imageFile struct {
	inode *inode
	mode  fs.FileMode
	data  string
}

// readImage takes a folder as it is. SQLite's shared memory is mapped, so no trace shows it, and it is rebuilt after a cut.
func (w world) readImage() image {
	files := image{}
	err := filepath.Walk(w.dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == w.dir || strings.HasSuffix(path, "-shm") {
			return err
		}
		f := imageFile{inode: new(inode), mode: info.Mode()}
		name := strings.TrimPrefix(path, w.dir+"/")
		if f.mode&fs.ModeSymlink != 0 {
			f.data, err = os.Readlink(path)
		} else {
			f.data = w.read(name)
		}
		files[name] = f
		return err
	})
	noError(w, err)
	return files
}

// restore makes the folder hold an image, written before the machine started.
func (w world) restore(files image) {
	must := func(err error) {
		noError(w, err)
	}
	must(os.RemoveAll(w.dir))
	must(os.Mkdir(w.dir, 0o777))
	first, long := map[*inode]string{}, time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		f, path := files[name], w.path(name)
		switch {
		case f.mode.IsDir():
			must(os.Mkdir(path, 0o777))
		case f.mode&fs.ModeSymlink != 0:
			must(os.Symlink(f.data, path))
		case first[f.inode] != "":
			must(os.Link(first[f.inode], path))
		default:
			must(cmp.Or(os.WriteFile(path, []byte(f.data), f.mode.Perm()), os.Chtimes(path, long, long)))
			first[f.inode] = path
		}
	}
}

func (files image) digest() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_, _ = fmt.Fprintf(sum, "%s %d %s", name, len(files[name].data), files[name].data)
	}
	return string(sum.Sum(nil))
}

// newDisk starts from an image, all of which is durable.
func newDisk(w world, files image, lost *regexp.Regexp) *disk {
	d := &disk{world: w, top: newInode(fs.ModeDir), folders: map[string]string{}, syncing: map[string]func(){}, lost: lost}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		n := newInode(files[name].mode)
		n.data, n.syncedData = files[name].data, files[name].data
		d.name(w.path(name), n)
		folder := d.find(filepath.Dir(w.path(name)))
		folder.syncedNames = maps.Clone(folder.names)
	}
	return d
}

// find gives nil for a path that is not on the disk.
func (d *disk) find(path string) *inode {
	if path == d.dir {
		return d.top
	}
	if !strings.HasPrefix(path, d.dir+"/") {
		return nil
	}
	folder := d.find(filepath.Dir(path))
	if folder == nil {
		return nil
	}
	return folder.names[filepath.Base(path)]
}

// name gives a path to an inode, or with nil takes the path away.
func (d *disk) name(path string, n *inode) {
	folder := d.find(filepath.Dir(path))
	if folder != nil && n != nil {
		folder.names[filepath.Base(path)] = n
	} else if folder != nil {
		delete(folder.names, filepath.Base(path))
	}
}

// image is what a cut would leave now: what was synced, and the names in the folders that ahead matches.
func (d *disk) image(ahead *regexp.Regexp, unsyncedData bool) image {
	files := image{}
	var walk func(dir string, folder *inode)
	walk = func(dir string, folder *inode) {
		safe := strings.HasPrefix(dir, elsewhere)
		names := folder.syncedNames
		if safe || ahead.MatchString(dir) {
			names = folder.names
		}
		for name, n := range names {
			f := imageFile{n, n.mode, n.syncedData}
			if safe || unsyncedData {
				f.data = n.data
			}
			if !strings.HasSuffix(name, "-shm") {
				files[filepath.Join(dir, name)] = f
				walk(filepath.Join(dir, name), n)
			}
		}
	}
	walk("", d.top)
	return files
}

// paths gives the paths that a call names, each resolved against the descriptor before it or the thread's folder.
func (d *disk) paths(c systemCall) (paths []string) {
	base := d.folders[c.thread]
	for _, arg := range c.args {
		switch {
		case strings.HasPrefix(arg, "AT_FDCWD<"):
			base = unhex(arg)
			d.folders[c.thread] = base
		case strings.HasSuffix(arg, ">"):
			base = unhex(arg)
		case strings.HasPrefix(arg, `"`) && filepath.IsAbs(unhex(arg)):
			paths = append(paths, filepath.Clean(unhex(arg)))
		case strings.HasPrefix(arg, `"`):
			paths = append(paths, filepath.Join(base, unhex(arg)))
		}
	}
	return paths
}

// follow applies a call. Before a sync takes effect, and after the world has learnt something, it calls moment.
func (d *disk) follow(c systemCall, moment func(what string, told bool)) {
	path := unhex(c.args[0])
	n, short := d.find(path), strings.TrimPrefix(path, d.dir+"/")
	if c.name == "fsync" || c.name == "fdatasync" {
		if n == nil || strings.HasPrefix(short, elsewhere) || d.lost != nil && d.lost.MatchString(short) {
			return
		}
		// A sync vouches only for what was there when it began.
		if !c.resumed {
			data, names := n.data, maps.Clone(n.names)
			d.syncing[c.thread] = func() { n.syncedData, n.syncedNames = data, names }
		}
		if c.result == "0" {
			moment("before the sync of "+short, false)
			d.syncing[c.thread]()
		}
		return
	}
	if c.name == "write" && !c.resumed && strings.HasPrefix(unhex(c.args[1]), "HTTP/1.1 2") {
		d.answers++
		moment("at an HTTP answer", true)
	}
	if c.result == "" || c.result[0] == '-' || c.result[0] == '?' {
		return
	}
	switch c.name {
	case "write", "pwrite64", "lseek", "ftruncate", "fchmod":
		if n == nil {
			return
		}
		n.change(c)
		if strings.HasPrefix(short, elsewhere) && !strings.Contains(short, ".git/") {
			moment("at a write to "+short, true)
		}
	case "fchdir":
		d.folders[c.thread] = path
	default:
		d.followNames(c, moment)
	}
}

func (n *inode) change(c systemCall) {
	grow := func(size int) { n.data += strings.Repeat("\x00", max(0, size-len(n.data))) }
	put := func(at int) (end int) {
		text := unhex(c.args[1])[:tracedNumber(c.result)]
		grow(at + len(text))
		n.data = n.data[:at] + text + n.data[at+len(text):]
		return at + len(text)
	}
	switch {
	case c.name == "pwrite64":
		put(tracedNumber(c.args[3]))
	case c.name == "write" && n.offset < 0:
		put(len(n.data))
	case c.name == "write" && n.offset == len("PACK")+8 && c.result == "20" && strings.HasPrefix(n.data, "PACK"):
		// Reads are not traced. Git rewrites a fetched pack's header, reads on to its end, and adds the checksum.
		n.offset = put(len(n.data))
	case c.name == "write":
		n.offset = put(n.offset)
	case c.name == "lseek" && n.offset >= 0:
		n.offset = tracedNumber(c.result)
	case c.name == "ftruncate":
		grow(tracedNumber(c.args[1]))
		n.data = n.data[:tracedNumber(c.args[1])]
	case c.name == "fchmod":
		n.chmod(c)
	}
}

// chmod takes the mode from a call's last argument.
func (n *inode) chmod(c systemCall) {
	n.mode = n.mode.Type() | fs.FileMode(tracedNumber(c.args[len(c.args)-1])).Perm()
}

func (d *disk) followNames(c systemCall, moment func(what string, told bool)) {
	paths := d.paths(c)
	n, last := d.find(paths[0]), paths[len(paths)-1]
	switch call := strings.TrimSuffix(strings.TrimSuffix(c.name, "2"), "at"); call {
	case "open", "cre":
		flags, path := strings.Join(c.args, " "), unhex(c.result)
		if call == "cre" {
			flags = "O_CREAT|O_TRUNC"
		}
		n = d.find(path)
		if n == nil && strings.Contains(flags, "O_CREAT") {
			n = newInode(0)
			n.chmod(c)
			d.name(path, n)
		}
		if n == nil || strings.Contains(flags, "O_RDONLY") {
			return
		}
		n.offset = 0
		if strings.Contains(flags, "O_APPEND") {
			n.offset = -1
		}
		if strings.Contains(flags, "O_TRUNC") {
			n.data = ""
		}
	case "rename", "link":
		short := strings.TrimPrefix(last, d.dir+"/")
		if call == "rename" && n != d.find(last) {
			d.name(paths[0], nil)
		}
		d.name(last, n)
		if n != nil && n.data != n.syncedData {
			d.torn = append(d.torn, short)
		}
		if strings.HasPrefix(short, elsewhere) && strings.Contains(short, "/refs/") {
			moment("at the push of "+short, true)
		}
	case "symlink":
		n = newInode(fs.ModeSymlink)
		n.data, n.syncedData = unhex(c.args[0]), unhex(c.args[0])
		d.name(last, n)
	case "mkdir":
		d.name(last, newInode(fs.ModeDir))
	case "unlink", "rmdir":
		d.name(last, nil)
	case "chmod", "fchmod":
		if n != nil {
			n.chmod(c)
		}
	case "chdir":
		d.folders[c.thread] = last
	}
}

package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/klauspost/compress/zlib" // much quicker than the standard one on a large folder's tree
)

const anySize = math.MaxInt64

// An object's data may be shared with a cache, and is never changed.
type object struct {
	kind plumbing.ObjectType
	data []byte
}

// objectStore reads loose and packed objects. It is our own because either
// alternative slows whole commands by more than a tenth. Their CPU time beside
// this reader's, at 10,000 tasks, as medians of runs that take turns:
//
//	                            update   building the index
//	one `git cat-file --batch`  +15%     +24%
//	go-git's storage            +40%     +13%
type objectStore struct {
	dir string

	mu       sync.Mutex
	borrowed []string // the object folders of `clone --shared`
	packs    []*pack
	opened   int // how often a pack's data has been opened
	trees    cache[Hash]
	bases    cache[packPlace]
	file     bufio.Reader
	inflated bufio.Reader
	inflater io.ReadCloser
}

// Blob returns a file's content, or ErrTooLarge if it has more than limit bytes.
func (r *Repo) Blob(h Hash, limit int64) ([]byte, error) {
	return r.read(h, plumbing.BlobObject, limit)
}

// BlobAtHand is Blob, except that it never asks a partial clone's remote.
func (r *Repo) BlobAtHand(h Hash, limit int64) ([]byte, error) {
	o, err := r.objects.read(h, limit)
	return o.data, err
}

func (r *Repo) read(h Hash, kind plumbing.ObjectType, limit int64) ([]byte, error) {
	o, err := r.objects.read(h, limit)
	if err != nil && !errors.Is(err, ErrTooLarge) {
		o, err = r.askGit(h, limit)
	}
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		err = fmt.Errorf("%w; `git fsck` says what the repository has lost", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", kind, h, err)
	}
	if o.kind != kind {
		return nil, fmt.Errorf("%s is a %s, not a %s", h, o.kind, kind)
	}
	return o.data, nil
}

// askGit is for an object that objectStore cannot give. Only git can fetch what a
// partial clone lacks, and it has the last word on what is lost or damaged.
func (r *Repo) askGit(h Hash, limit int64) (object, error) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	cmd := command(ctx, r.Dir, []string{"GIT_NO_REPLACE_OBJECTS=1"}, "cat-file", "--batch=%(objecttype) %(objectsize)")
	cmd.Stdin = strings.NewReader(h.String() + "\n")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return object{}, err
	}
	if err := cmd.Start(); err != nil {
		return object{}, failure(cmd, err)
	}
	o, err := readObject(bufio.NewReader(stdout), '\n', limit)
	if errors.Is(err, ErrTooLarge) {
		stop()
		_ = cmd.Wait()
		return object{}, err
	}
	if failed := cmd.Wait(); failed != nil {
		return object{}, failure(cmd, failed)
	}
	return o, err
}

// readObject reads "KIND SIZE", the byte end, and the data.
func readObject(in *bufio.Reader, end byte, limit int64) (object, error) {
	header, err := in.ReadSlice(end)
	if err != nil {
		return object{}, err
	}
	var name string
	var size int64
	if _, err := fmt.Sscanf(string(header), "%s %d", &name, &size); err != nil || size < 0 {
		return object{}, plumbing.ErrObjectNotFound
	}
	if size > limit {
		return object{}, tooLarge(size, limit)
	}
	kind, err := plumbing.ParseObjectType(name)
	if err != nil {
		return object{}, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(in, data); err != nil {
		return object{}, err
	}
	// Reading to the end makes zlib verify its checksum.
	_, err = in.WriteTo(io.Discard)
	return object{kind, data}, err
}

func tooLarge(size, limit int64) error {
	return fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, size, limit)
}

func (s *objectStore) read(h Hash, limit int64) (object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o, ok := s.trees.get(h); ok {
		return o, nil
	}
	o, err := s.find(h, limit)
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		s.rescan()
		o, err = s.find(h, limit)
	}
	if err == nil && o.kind == plumbing.TreeObject {
		s.trees.put(h, o)
	}
	return o, err
}

func (s *objectStore) find(h Hash, limit int64) (object, error) {
	for _, p := range s.packs {
		// A repack may have deleted it since its index was opened.
		offset, err := p.offsetOf(h)
		if err == nil && s.open(p) == nil {
			return s.readPacked(p, offset, limit)
		}
	}
	for _, dir := range append([]string{s.dir}, s.borrowed...) {
		o, err := s.readLoose(loosePath(dir, h), limit)
		if !absent(err) {
			return o, err
		}
	}
	return object{}, plumbing.ErrObjectNotFound
}

func loosePath(dir string, h Hash) string {
	name := h.String()
	return dir + "/" + name[:2] + "/" + name[2:]
}

func (s *objectStore) readLoose(path string, limit int64) (object, error) {
	f, err := os.Open(path)
	if err != nil {
		return object{}, err
	}
	defer func() { _ = f.Close() }()
	s.file.Reset(f)
	if err := s.inflate(); err != nil {
		return object{}, err
	}
	s.inflated.Reset(s.inflater)
	return readObject(&s.inflated, 0, limit)
}

// inflate starts s.inflater on the zlib stream that comes next in s.file.
func (s *objectStore) inflate() (err error) {
	if reusable, ok := s.inflater.(zlib.Resetter); ok {
		return reusable.Reset(&s.file, nil)
	}
	s.inflater, err = zlib.NewReader(&s.file)
	return err
}

// maxOpen bounds the open files.
const maxOpen = 128

func (s *objectStore) open(p *pack) (err error) {
	if p.data != nil {
		return nil
	}
	s.opened++
	if s.opened%maxOpen == 0 {
		for _, other := range s.packs {
			other.closeData()
		}
	}
	p.data, err = os.Open(p.name + ".pack")
	return err
}

// rescan opens the packs that exist now, and lets go of those that a repack deleted.
func (s *objectStore) rescan() {
	// A pack is named by its content, so one that is open stays so, with what is cached of it.
	gone := map[string]*pack{}
	for _, p := range s.packs {
		gone[p.name] = p
	}
	s.packs = nil
	s.borrowed = nil
	alternates, _ := os.ReadFile(filepath.Join(s.dir, "info", "alternates"))
	for line := range strings.Lines(string(alternates)) {
		s.borrowed = append(s.borrowed, resolve(s.dir, strings.TrimSpace(line)))
	}
	for _, dir := range append([]string{s.dir}, s.borrowed...) {
		files, _ := os.ReadDir(filepath.Join(dir, "pack"))
		for _, f := range files {
			name, isIndex := strings.CutSuffix(filepath.Join(dir, "pack", f.Name()), ".idx")
			if !isIndex {
				continue
			}
			p := gone[name]
			delete(gone, name)
			if p == nil {
				p, _ = openPack(name) // git has the last word on an object that is not found
			}
			if p != nil {
				s.packs = append(s.packs, p)
			}
		}
	}
	for _, p := range gone {
		_ = p.close()
	}
}

func (s *objectStore) closePacks() (err error) {
	for _, p := range s.packs {
		err = errors.Join(err, p.close())
	}
	s.packs, s.bases = nil, cache[packPlace]{}
	return err
}

func (s *objectStore) keepTree(h Hash, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trees.put(h, object{plumbing.TreeObject, data})
}

// cache holds two generations of objects, each of about cacheBytes.
type cache[K comparable] struct {
	young, old map[K]object
	size       int
}

const cacheBytes = 2 << 20

func (c *cache[K]) get(key K) (object, bool) {
	o, ok := c.young[key]
	if !ok {
		o, ok = c.old[key]
	}
	return o, ok
}

func (c *cache[K]) put(key K, o object) {
	if c.young == nil || c.size > cacheBytes {
		c.old, c.young, c.size = c.young, map[K]object{}, 0
	}
	c.young[key] = o
	c.size += cap(o.data) + 100
}

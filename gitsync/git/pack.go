package git

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"sort"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"
)

// A pack's index is mapped and searched in place. go-git would decode all of it
// first, so that every command would slow down with the length of the history,
// and its scanner takes twice as long over an entry. See gitformat-pack(5).
type pack struct {
	name  string
	index []byte
	data  *os.File // opened by the first read
}

const (
	hashSize = len(Hash{})
	// indexHeader is the size of an index's magic, version and fan-out table.
	indexHeader = 8 + 256*4
)

var errBadPack = errors.New("unreadable pack")

func openPack(name string) (*pack, error) {
	index, err := os.Open(name + ".idx")
	if err != nil {
		return nil, err
	}
	defer func() { _ = index.Close() }()
	info, err := index.Stat()
	if err != nil {
		return nil, err
	}
	p := &pack{name: name}
	p.index, err = syscall.Mmap(int(index.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	sound := len(p.index) >= indexHeader && string(p.index[:8]) == "\xfftOc\x00\x00\x00\x02" && len(p.index) >= indexHeader+p.below(256)*(hashSize+8)
	if !sound {
		return nil, errors.Join(errBadPack, p.close())
	}
	return p, nil
}

func (p *pack) closeData() {
	if p.data != nil {
		_ = p.data.Close()
		p.data = nil
	}
}

func (p *pack) close() error {
	p.closeData()
	return syscall.Munmap(p.index)
}

// below counts the objects whose first byte is less than b.
func (p *pack) below(b int) int {
	if b == 0 {
		return 0
	}
	return int(binary.BigEndian.Uint32(p.index[4+4*b:]))
}

func (p *pack) offsetOf(h Hash) (int64, error) {
	first, end, total := p.below(int(h[0])), p.below(int(h[0])+1), p.below(256)
	if first >= end || end > total {
		return 0, plumbing.ErrObjectNotFound
	}
	names, offsets := p.index[indexHeader+first*hashSize:], p.index[indexHeader+total*(hashSize+4):]
	i, found := sort.Find(end-first, func(i int) int { return bytes.Compare(h[:], names[i*hashSize:][:hashSize]) })
	if !found {
		return 0, plumbing.ErrObjectNotFound
	}
	const large = 1 << 31
	offset := binary.BigEndian.Uint32(offsets[4*(first+i):])
	if offset < large {
		return int64(offset), nil
	}
	if at := 4*total + 8*int(offset-large); at+8 <= len(offsets) {
		return int64(binary.BigEndian.Uint64(offsets[at:])), nil
	}
	return 0, errBadPack
}

// SortForReading puts changes in the order in which their blobs lie in the
// packs, so that a delta's base has just been read. In any other order a long
// chain of deltas is inflated again for each of its links, and building the index
// of 10,000 similar tasks takes 11% more CPU time.
func (r *Repo) SortForReading(changes []Change) {
	s := &r.objects
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.packs == nil {
		s.rescan()
	}
	type placed struct {
		place int64
		Change
	}
	sorted := make([]placed, len(changes))
	for n, c := range changes {
		sorted[n].Change = c
		for i, p := range s.packs {
			if offset, err := p.offsetOf(c.New); err == nil {
				sorted[n].place = int64(i)<<48 + offset
				break
			}
		}
	}
	slices.SortFunc(sorted, func(a, b placed) int {
		if a.place == b.place {
			return cmp.Compare(a.Path, b.Path)
		}
		return cmp.Compare(a.place, b.place)
	})
	for n, c := range sorted {
		changes[n] = c.Change
	}
}

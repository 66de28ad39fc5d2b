package git

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

// maxChain is above git's own limit on deltas, and ends a loop in a damaged pack.
const maxChain = 5000

type packPlace struct {
	pack   *pack
	offset int64
}

// A packed is an entry of a pack: a whole object, or a delta on the entry at base.
type packed struct {
	object
	base int64
}

// readPacked follows the deltas at offset down to a whole or cached object, and applies them.
func (s *objectStore) readPacked(p *pack, offset, limit int64) (object, error) {
	var chain []packed
	asked := packPlace{p, offset}
	o, cached := s.bases.get(asked)
	if cached && int64(len(o.data)) <= limit {
		return object{o.kind, bytes.Clone(o.data)}, nil
	}
	for {
		o, cached = s.bases.get(packPlace{p, offset})
		if cached && len(chain) > 0 {
			break
		}
		e, err := s.entry(p, offset, limit)
		if err != nil {
			return object{}, err
		}
		o = e.object
		if !o.kind.IsDelta() {
			break
		}
		chain, offset, limit = append(chain, e), e.base, anySize
		if len(chain) > maxChain {
			return object{}, errBadPack
		}
	}
	for i := len(chain) - 1; i >= 0; i-- {
		s.bases.put(packPlace{p, chain[i].base}, o)
		var err error
		o.data, err = packfile.PatchDelta(o.data, chain[i].data)
		if err != nil {
			return object{}, err
		}
	}
	// Files are read in pack order, in which each is likely the base of the next.
	if o.kind == plumbing.BlobObject && len(o.data) < cacheBytes/64 {
		s.bases.put(asked, object{o.kind, bytes.Clone(o.data)})
	}
	return o, nil
}

// entry inflates one entry, unless the object that it stands for exceeds limit.
func (s *objectStore) entry(p *pack, offset, limit int64) (e packed, err error) {
	s.file.Reset(io.NewSectionReader(p.data, offset, anySize-offset))
	// The size is a varint, except that bits 4 to 6 of its first byte are the kind.
	header, err := binary.ReadUvarint(&s.file)
	if err != nil {
		return e, err
	}
	size := int64(header>>7<<4 | header&0x0f)
	e.kind = plumbing.ObjectType(header >> 4 & 7)
	switch {
	case e.kind == plumbing.OFSDeltaObject:
		e.base, err = gitbinary.ReadVariableWidthInt(&s.file)
		e.base = offset - e.base
	case e.kind == plumbing.REFDeltaObject:
		var base Hash
		base, err = gitbinary.ReadHash(&s.file)
		if err == nil {
			e.base, err = p.offsetOf(base)
		}
	case size > limit:
		return e, tooLarge(size, limit)
	}
	if err != nil || e.base < 0 || s.inflate() != nil {
		return e, errBadPack
	}
	data := bytes.NewBuffer(make([]byte, 0, min(size, cacheBytes)+bytes.MinRead))
	// Asking for one byte more makes zlib verify its checksum.
	if n, err := data.ReadFrom(io.LimitReader(s.inflater, size+1)); err != nil || n != size {
		return e, errBadPack
	}
	e.data = data.Bytes()
	if e.kind.IsDelta() {
		_, n := binary.Uvarint(e.data)
		if size, _ := binary.Uvarint(e.data[max(n, 0):]); size > uint64(limit) {
			return e, tooLarge(int64(size), limit)
		}
	}
	return e, nil
}

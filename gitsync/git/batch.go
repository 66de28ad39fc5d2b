package git

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"hash"
	"hash/crc32"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/klauspost/compress/zlib"
)

// maxDeltas is the longest chain of deltas in a pack that we write, as in git's.
const maxDeltas = 50

// A batch is a pack of new objects, durable once flush returns. That is its end.
//
// Nothing is compressed: deflating and inflating the tree of a large folder would
// be the main cost of a commit, to save a third of its size until tidy repacks it.
type batch struct {
	repo    *Repo
	seen    map[Hash]bool
	latest  map[string]folderTree // by folder
	deflate *zlib.Writer
	pack    *bytes.Buffer
	index   idxfile.Writer
	sum     Hash // the pack's name, once it is written
}

type folderTree struct {
	hash Hash
	data []byte
	// held says that the tree has yet to enter the pack, where so many deltas lead up to it.
	held   bool
	deltas int
	// spare held the tree before this one, and is free to hold the next.
	spare []byte
	// states are those of SHA-1 before each stride of data.
	states []hash.Cloner
}

func (r *Repo) newBatch() *batch {
	b := &batch{repo: r, seen: map[Hash]bool{}, latest: map[string]folderTree{}}
	b.deflate, _ = zlib.NewWriterLevel(nil, zlib.NoCompression)
	b.pack = bytes.NewBufferString("PACK\x00\x00\x00\x02" + "\x00\x00\x00\x00") // version 2, and room for the count
	return b
}

// hashOf uses the processor's SHA-1, which is several times faster than go-git's.
func hashOf(kind plumbing.ObjectType, data []byte) Hash {
	sum := startHash(kind, data)
	sum.Write(data)
	return Hash(sum.Sum(nil))
}

func startHash(kind plumbing.ObjectType, data []byte) hash.Hash {
	sum := sha1.New()
	sum.Write(fmt.Appendf(nil, "%s %d\x00", kind, len(data)))
	return sum
}

// next gives the folder's next tree, and uses up t's states. If that has the same size, and so the same header,
// hashing goes on from where the two begin to differ, which halves it on average.
func (t folderTree) next(data []byte) folderTree {
	const stride = 16 << 10
	next := folderTree{data: data, spare: t.data}
	sum, _ := startHash(plumbing.TreeObject, data).(hash.Cloner) // SHA-1 can be cloned
	if len(data) == len(t.data) && len(t.states) > 0 {
		same := 0
		for same+1 < len(t.states) && bytes.Equal(data[same*stride:][:stride], t.data[same*stride:][:stride]) {
			same++
		}
		sum, next.states = t.states[same], t.states[:same]
	}
	for part := range slices.Chunk(data[len(next.states)*stride:], stride) {
		state, _ := sum.Clone()
		next.states = append(next.states, state)
		sum.Write(part)
	}
	next.hash = Hash(sum.Sum(nil))
	return next
}

// BlobHash names the blob that has this content.
func BlobHash(data []byte) Hash { return hashOf(plumbing.BlobObject, data) }

func (b *batch) add(kind plumbing.ObjectType, data []byte) Hash {
	h := hashOf(kind, data)
	b.put(h, kind, data)
	return h
}

func (b *batch) put(h Hash, kind plumbing.ObjectType, data []byte) {
	if !b.seen[h] {
		b.seen[h] = true
		b.packEntry(h, kind, nil, data)
	}
}

// addTree packs a folder's older trees as deltas of the newer, as git does: the last is the one that is read next.
func (b *batch) addTree(dir string, data []byte) Hash {
	t := b.latest[dir].next(data)
	t.held = !b.seen[t.hash] && len(data) > 0
	if t.held {
		b.seen[t.hash] = true
	} else {
		b.put(t.hash, plumbing.TreeObject, data)
	}
	switch last := b.latest[dir]; {
	case last.held && t.held && last.deltas < maxDeltas:
		t.deltas = last.deltas + 1
		b.packEntry(last.hash, plumbing.REFDeltaObject, t.hash[:], spliceDelta(data, last.data))
	case last.held:
		b.packEntry(last.hash, plumbing.TreeObject, nil, last.data)
	}
	b.latest[dir] = t
	return t.hash
}

// tree also finds the trees that are not yet on disk.
func (b *batch) tree(h Hash) ([]byte, error) {
	if b.seen[h] {
		for _, t := range b.latest {
			if t.hash == h {
				return t.data, nil
			}
		}
	}
	return b.repo.tree(h)
}

func (b *batch) packEntry(h Hash, kind plumbing.ObjectType, base, data []byte) {
	header := []byte{byte(kind)<<4 | byte(len(data)&0x0f)}
	if len(data) > 0x0f {
		header[0] |= 0x80
		header = binary.AppendUvarint(header, uint64(len(data)>>4))
	}
	offset := b.pack.Len()
	b.pack.Write(append(header, base...))
	// Writing to a buffer cannot fail.
	b.deflate.Reset(b.pack)
	_, _ = b.deflate.Write(data)
	_ = b.deflate.Close()
	b.index.Add(h, uint64(offset), crc32.ChecksumIEEE(b.pack.Bytes()[offset:]))
}

// spliceDelta encodes to as the start of from, new bytes, and the end of from.
func spliceDelta(from, to []byte) []byte {
	head, tail, most := 0, 0, min(len(from), len(to))
	for _, step := range []int{1024, 1} {
		for head+tail+step <= most && bytes.Equal(from[head:][:step], to[head:][:step]) {
			head += step
		}
		for head+tail+step <= most && bytes.HasSuffix(from[:len(from)-tail], to[len(to)-tail-step:][:step]) {
			tail += step
		}
	}
	out := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(from))), uint64(len(to)))
	keep := func(start, end int) {
		for ; start < end; start += 0xffff {
			out = binary.LittleEndian.AppendUint32(append(out, 0xbf), uint32(start))
			out = binary.LittleEndian.AppendUint16(out, uint16(min(end-start, 0xffff)))
		}
	}
	keep(0, head)
	for fresh := to[head : len(to)-tail]; len(fresh) > 0; {
		n := min(len(fresh), 0x7f)
		out, fresh = append(append(out, byte(n)), fresh[:n]...), fresh[n:]
	}
	keep(len(from)-tail, len(from))
	return out
}

func (b *batch) flush() error {
	if err := b.writePack(); err != nil {
		return fmt.Errorf("writing git objects: %w", err)
	}
	for _, t := range b.latest {
		b.repo.objects.keepTree(t.hash, t.data)
	}
	return nil
}

func (b *batch) writePack() error {
	for _, t := range b.latest {
		if t.held {
			b.packEntry(t.hash, plumbing.TreeObject, nil, t.data)
		}
	}
	binary.BigEndian.PutUint32(b.pack.Bytes()[8:], uint32(len(b.seen)))
	b.sum = sha1.Sum(b.pack.Bytes())
	b.pack.Write(b.sum[:])
	b.repo.untidy.Add(max(int64(b.pack.Len()), packCharge))

	// `git index-pack` would rebuild and hash every tree again, while all writers wait.
	var encoded bytes.Buffer
	if err := b.index.OnFooter(b.sum); err != nil {
		return err
	}
	index, err := b.index.Index()
	if err == nil {
		_, err = idxfile.NewEncoder(&encoded).Encode(index)
	}
	if err != nil {
		return err
	}
	return b.repo.objects.addPack(b.sum, b.pack.Bytes(), encoded.Bytes())
}

package git

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sort"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// The layout of an index of version 2. See gitformat-index(5).
const (
	plainMagic  = "DIRC\x00\x00\x00\x02"
	plainHeader = len(plainMagic) + 4
	// Where an entry has its fields.
	entryMtime, entryMode, entryHash, entryFlags, entryName = 8, 24, 40, 60, 62
	// The bits of its flags.
	flagAssume, flagExtended, flagStage, flagLength = 0x8000, 0x4000, 0x3000, 0x0fff
)

// A plainIndex is an index as git writes it by default, mapped and searched in place. Git decodes and
// encodes every entry to change one, which on a board of 50,000 files takes twice as long as all the rest of a write.
//
// Any other index is left to git: one that is split, sparse, compressed or damaged, has a conflict or an
// extension that would have to follow the entries, or an entry whose file git must look at before it writes.
type plainIndex struct {
	data []byte
	perm fs.FileMode
	// starts has the offset of each entry, and then that of their end.
	starts []uint32
	// trees is the extension TREE without its header, and resolved is REUC with it.
	trees, resolved []byte
	// racy says that an entry is no older than the index, which was written in that second. Git does not
	// trust such an entry's times, and a later index would make it miss an edit from the same instant.
	racy bool
}

// openPlainIndex gives nil for an index that only git may change.
func openPlainIndex(path string) *plainIndex {
	x := readPlainIndex(path)
	if x != nil && x.racy {
		x.close()
		return nil
	}
	return x
}

// readPlainIndex gives nil for an index that only git can read.
func readPlainIndex(path string) *plainIndex {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil || info.Size() < int64(plainHeader+hashSize) || info.Size() >= 1<<31 {
		return nil
	}
	x := &plainIndex{perm: info.Mode().Perm()}
	x.data, err = syscall.Mmap(int(f.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		return nil
	}
	if !x.findEntries(uint32(info.ModTime().Unix())) || !x.findExtensions() {
		x.close()
		return nil
	}
	return x
}

func (x *plainIndex) close() { _ = syscall.Munmap(x.data) }

func (x *plainIndex) findEntries(written uint32) bool {
	count, at, end := int(binary.BigEndian.Uint32(x.data[len(plainMagic):])), plainHeader, len(x.data)-hashSize
	if !bytes.HasPrefix(x.data, []byte(plainMagic)) || count > end/entryName {
		return false
	}
	x.starts = make([]uint32, 0, count+1)
	for range count {
		if at+entryName > end {
			return false
		}
		flags := binary.BigEndian.Uint16(x.data[at+entryFlags:])
		if flags&(flagExtended|flagStage) != 0 || flags&flagLength == flagLength {
			return false
		}
		x.racy = x.racy || binary.BigEndian.Uint32(x.data[at+entryMtime:]) >= written
		x.starts = append(x.starts, uint32(at))
		at += entrySize(int(flags & flagLength))
	}
	x.starts = append(x.starts, uint32(at))
	return at <= end
}

// entrySize counts the one to eight zeros that end a name.
func entrySize(name int) int { return (entryName + name + 8) &^ 7 }

func (x *plainIndex) findExtensions() bool {
	for rest := x.data[x.starts[x.count()] : len(x.data)-hashSize]; len(rest) > 0; {
		if len(rest) < 8 || int(binary.BigEndian.Uint32(rest[4:])) > len(rest)-8 {
			return false
		}
		size := 8 + int(binary.BigEndian.Uint32(rest[4:]))
		switch string(rest[:4]) {
		case "TREE":
			x.trees = rest[8:size]
		case "REUC":
			x.resolved = rest[:size]
		default:
			return false
		}
		rest = rest[size:]
	}
	return true
}

// root gives the tree that the entries make, or zero if git has not written it since they changed.
func (x *plainIndex) root() Hash {
	counts, rest, _ := bytes.Cut(x.trees, []byte{'\n'})
	if !bytes.HasPrefix(counts, fmt.Appendf(nil, "\x00%d ", x.count())) || len(rest) < hashSize {
		return Hash{}
	}
	return Hash(rest)
}

func (x *plainIndex) count() int { return len(x.starts) - 1 }

func (x *plainIndex) flags(i int) uint16 {
	return binary.BigEndian.Uint16(x.data[x.starts[i]+entryFlags:])
}

func (x *plainIndex) name(i int) []byte {
	return x.data[x.starts[i]+entryName:][:x.flags(i)&flagLength]
}

// find gives the place that a path has, or would have.
func (x *plainIndex) find(path string) (i int, found bool) {
	return sort.Find(x.count(), func(i int) int { return bytes.Compare([]byte(path), x.name(i)) })
}

// below gives the range of the entries in a folder. The digit is the byte that follows the slash.
func (x *plainIndex) below(dir string) (from, to int) {
	from, _ = x.find(dir + "/")
	to, _ = x.find(dir + "0")
	return from, to
}

// entries reads those at and below paths, or with no path all.
func (x *plainIndex) entries(paths []string) map[string]indexEntry {
	entries := map[string]indexEntry{}
	read := func(from, to int) {
		for i := from; i < to; i++ {
			e := x.data[x.starts[i]:]
			v := version{filemode.FileMode(binary.BigEndian.Uint32(e[entryMode:])), Hash(e[entryHash:])}
			entries[string(x.name(i))] = indexEntry{Version: v, Assume: x.flags(i)&flagAssume != 0}
		}
	}
	if len(paths) == 0 {
		read(0, x.count())
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if i, found := x.find(path); found {
			read(i, i+1)
		}
		read(x.below(path))
	}
	return entries
}

// swapped gives the next index in pieces, without its checksum. It gives nil if a swap does
// more than put or remove an ordinary file, or would push a file or folder of the same name out.
func (x *plainIndex) swapped(swaps []indexSwap) (pieces [][]byte) {
	next, folders := map[string]indexEntry{}, map[string]bool{"": true}
	for _, s := range swaps {
		next[s.Path] = s.To
		for dir := range parents(s.Path) {
			folders[dir+"/"] = true
		}
	}
	count, at := x.count(), x.starts[0]
	for _, path := range slices.Sorted(maps.Keys(next)) {
		i, found := x.find(path)
		pieces, at = append(pieces, x.data[at:x.starts[i]]), x.starts[i]
		if found {
			count, at = count-1, x.starts[i+1]
		}
		to := next[path]
		if to == (indexEntry{}) {
			continue
		}
		if !to.Version.regular() || to.Skip || to.Assume || len(path) >= flagLength || folders[path+"/"] || x.clashes(path) {
			return nil
		}
		pieces, count = append(pieces, encodeEntry(path, to.Version)), count+1
	}
	pieces = append(pieces, x.data[at:x.starts[x.count()]])
	if len(x.trees) > 0 {
		trees, _, ok := outdateTrees(append(make([]byte, 0, len(x.trees)+64), "TREE\x00\x00\x00\x00"...), x.trees, "", folders)
		if !ok {
			return nil
		}
		binary.BigEndian.PutUint32(trees[4:], uint32(len(trees)-8))
		pieces = append(pieces, trees)
	}
	return slices.Concat([][]byte{binary.BigEndian.AppendUint32([]byte(plainMagic), uint32(count))}, pieces, [][]byte{x.resolved})
}

func (x *plainIndex) clashes(path string) bool {
	for dir := range parents(path) {
		if _, isFile := x.find(dir); isFile {
			return true
		}
	}
	from, to := x.below(path)
	return from != to
}

// encodeEntry gives an entry no times and no size, as `git update-index --index-info` does, so git compares its file's content.
func encodeEntry(path string, v version) []byte {
	e := make([]byte, entrySize(len(path)))
	binary.BigEndian.PutUint32(e[entryMode:], uint32(v.Mode))
	copy(e[entryHash:], v.Hash[:])
	binary.BigEndian.PutUint16(e[entryFlags:], uint16(len(path)))
	copy(e[entryName:], path)
	return e
}

// outdateTrees appends to out the first tree of a TREE extension with its subtrees, and takes the hash from
// those of the changed folders, which git's next commit would else reuse. in is the tree's parent, with a slash.
//
// A tree is "NAME\0ENTRIES SUBTREES\n", and its hash unless ENTRIES is negative.
func outdateTrees(out, trees []byte, in string, changed map[string]bool) (_, rest []byte, ok bool) {
	name, rest, _ := bytes.Cut(trees, []byte{0})
	counts, rest, _ := bytes.Cut(rest, []byte{'\n'})
	entries, subtrees, ok := bytes.Cut(counts, []byte{' '})
	if !bytes.HasPrefix(entries, []byte{'-'}) {
		if len(rest) < hashSize {
			return nil, nil, false
		}
		rest = rest[hashSize:]
	}
	dir := ""
	if changed != nil && len(name) > 0 {
		dir = in + string(name) + "/"
	}
	if changed[dir] {
		out = append(append(append(append(out, name...), "\x00-1 "...), subtrees...), '\n')
	} else {
		out, changed = append(out, trees[:len(trees)-len(rest)]...), nil
	}
	n := 0
	for _, digit := range subtrees {
		n = 10*n + int(digit-'0')
	}
	for ; ok && n > 0; n-- {
		out, rest, ok = outdateTrees(out, rest, dir, changed)
	}
	return out, rest, ok
}

// writeIndex makes a new file of an index's pieces, and their checksum.
func writeIndex(path string, perm fs.FileMode, pieces [][]byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	checksum := make(chan []byte)
	go func() {
		sum := sha1.New()
		for _, piece := range pieces {
			sum.Write(piece)
		}
		checksum <- sum.Sum(nil)
	}()
	// Flush reports the first failure of a write.
	w := bufio.NewWriter(f)
	for _, piece := range pieces {
		_, _ = w.Write(piece)
	}
	_, _ = w.Write(<-checksum)
	return errors.Join(w.Flush(), f.Chmod(perm), f.Close())
}

package agent

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
)

// stored is a transcript's file, up to a size. Its lines are in the order of their Seq, which each starts with.
type stored struct {
	file *os.File
	size int64
}

func openStored(path string, flag int) (stored, error) {
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return stored{}, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return stored{}, errors.Join(err, file.Close())
	}
	return stored{file, size}, nil
}

func (s stored) close() { _ = s.file.Close() }

// plain reports whether the file is a log of format 1.
func (s stored) plain() bool {
	start, _ := s.reader(0).Peek(4)
	return string(start) == "--- "
}

func (s stored) reader(offset int64) *bufio.Reader {
	return bufio.NewReader(io.NewSectionReader(s.file, offset, s.size-offset))
}

// from gives the start and Seq of the first event that starts at offset or later. With none, that is the file's end and the highest Seq.
func (s stored) from(offset int64) (start, seq int64) {
	start = max(offset-1, 0)
	in := s.reader(start)
	for partial := offset > 0; ; partial = false {
		opening, _ := in.Peek(32)
		_, malformed := fmt.Sscanf(string(opening), `{"seq":%d,`, &seq)
		length, err := skipLine(in)
		if err != nil {
			return s.size, math.MaxInt64
		}
		if !partial && malformed == nil {
			return start, seq
		}
		start += length
	}
}

// skipLine passes over a line of any length without copying it.
func skipLine(in *bufio.Reader) (length int64, _ error) {
	for {
		part, err := in.ReadSlice('\n')
		length += int64(len(part))
		if !errors.Is(err, bufio.ErrBufferFull) {
			return length, err
		}
	}
}

// find gives the start of the last event whose Seq is at most seq, or else 0.
func (s stored) find(seq int64) (found int64) {
	for low, high := int64(0), s.size; low < high; {
		middle := (low + high) / 2
		start, there := s.from(middle)
		if start < s.size && there <= seq {
			found, low = start, start+1
		} else {
			high = middle
		}
	}
	return found
}

// last gives the last event, or the zero value.
func (s stored) last() Event {
	line, _ := s.reader(s.find(math.MaxInt64)).ReadBytes('\n')
	return eventOf(line)
}

func eventOf(line []byte) (e Event) {
	_ = json.Unmarshal(line, &e)
	return e
}

package agent

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"taskboard/store/secret"
)

// pageBytes is about how much of a transcript one read takes in.
const pageBytes = 1 << 20

// Page is a stretch of a transcript.
type Page struct {
	Events []Event
	// More says that the file goes on. If it does not, Last is its last event, on this page or not.
	More bool
	Last Event
}

// ReadTranscript gives the next events whose Seq is above after. The file may be written to meanwhile.
func ReadTranscript(path string, after int64, m secret.Masker) (Page, error) {
	file, err := os.Open(path)
	if err != nil {
		return Page{}, err
	}
	defer func() { _ = file.Close() }()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return Page{}, err
	}
	s := stored{file, size}
	if start, _ := s.reader(0).Peek(4); string(start) == "--- " {
		return readPlainLog(s.reader(0), after, m)
	}

	var page Page
	in := s.reader(s.find(after))
	for taken := 0; taken < pageBytes; {
		line, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) { // a line without its end is still being written
			page.Last = s.last()
			return page, nil
		}
		if err != nil {
			return Page{}, err
		}
		var e Event
		if json.Unmarshal(line, &e) == nil && e.Seq > after {
			page.Events, taken = append(page.Events, e), taken+len(line)
		}
	}
	page.More = true
	return page, nil
}

// stored is a transcript's file, up to a size. Its lines are in the order of their Seq, which each starts with.
type stored struct {
	file *os.File
	size int64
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
func (s stored) last() (e Event) {
	line, _ := s.reader(s.find(math.MaxInt64)).ReadBytes('\n')
	_ = json.Unmarshal(line, &e)
	return e
}

// readPlainLog reads a log of format 1, which is unmasked text under headings. Each line is an event.
func readPlainLog(in *bufio.Reader, after int64, m secret.Masker) (page Page, _ error) {
	headings := map[string]Kind{"--- prompt ---": EventPrompt, "--- stdout ---": EventText, "--- stderr ---": EventStderr}
	var kind Kind
	for taken := 0; taken < pageBytes; {
		line, err := in.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return Page{}, err
		}
		if line == "" {
			return page, nil
		}
		line = strings.TrimSuffix(line, "\n")
		if headings[line] != "" {
			kind = headings[line]
			continue
		}
		page.Last = Event{Seq: page.Last.Seq + 1, Kind: kind}
		if page.Last.Seq > after {
			page.Last.Text = m.Mask(line)
			page.Events, taken = append(page.Events, page.Last), taken+len(line)+eventCost
		}
	}
	page.More = true
	return page, nil
}

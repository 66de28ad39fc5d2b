package agent

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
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
	s, err := openStored(path, os.O_RDONLY)
	if err != nil {
		return Page{}, err
	}
	defer s.close()
	if s.plain() {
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

// Rewind gives the position from which at least size bytes of events, if there are so many, lead up to the one numbered before.
// A log of format 1 has no numbers to find, so for that it is the start.
func Rewind(path string, before, size int64) (after int64, _ error) {
	s, err := openStored(path, os.O_RDONLY)
	if err != nil {
		return 0, err
	}
	defer s.close()
	if s.plain() {
		return 0, nil
	}
	last := s.find(before - 1)
	end, _ := s.from(last + 1)
	if end <= size || last == 0 {
		return 0, nil
	}
	// The event before this one reaches into the stretch, and may be most of it.
	_, seq := s.from(min(end-size, last))
	return max(seq-2, 0), nil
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

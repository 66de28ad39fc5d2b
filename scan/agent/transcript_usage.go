package agent

import (
	"bytes"
	"encoding/json"
	"os"

	"taskboard/store/task"
)

// UsageSoFar gives what a run's program last reported in the transcript at path, or the zero value.
func UsageSoFar(path string) task.Usage {
	s, err := openStored(path, os.O_RDONLY)
	if err != nil {
		return task.Usage{}
	}
	defer s.close()
	// The report is nearly always close to the end.
	for _, reach := range []int64{64 << 10, maxTranscript} {
		tail := make([]byte, min(reach, s.size))
		n, _ := s.file.ReadAt(tail, s.size-int64(len(tail)))
		usage, found := lastUsage(tail[:n])
		if found || reach >= s.size {
			return usage
		}
	}
	return task.Usage{}
}

// lastUsage passes over a line that is cut at either end. No text can pose as a report, since its quotes are escaped.
func lastUsage(lines []byte) (_ task.Usage, found bool) {
	for {
		at := bytes.LastIndex(lines, []byte(`"kind":"`+EventUsage+`"`))
		if at < 0 {
			return task.Usage{}, false
		}
		start := bytes.LastIndexByte(lines[:at], '\n') + 1
		line, _, _ := bytes.Cut(lines[start:], []byte("\n"))
		var e Event
		if json.Unmarshal(line, &e) == nil {
			return e.Usage, true
		}
		lines = lines[:start]
	}
}

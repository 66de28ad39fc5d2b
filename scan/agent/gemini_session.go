package agent

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// keepGeminiTurn takes back the last record of a session's file, if that is a
// rewind. Gemini CLI writes one when it is stopped, and would then know nothing
// of work that it did. Without it the file is as after a kill. This is no documented
// format: a file that is missing or has changed is left alone.
func keepGeminiTurn(user, session string) {
	if len(session) < 8 {
		return
	}
	own := filepath.Join(user, ".gemini")
	names, _ := fs.Glob(os.DirFS(own), "tmp/*/chats/session-*-"+session[:8]+".jsonl")
	for _, name := range names {
		path := filepath.Join(own, name)
		if at, ok := lastRewind(path, session); ok {
			_ = os.Truncate(path, at)
		}
	}
}

// lastRewind gives the offset of a rewind that only changes of the date follow.
func lastRewind(path, session string) (offset int64, ok bool) {
	file, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return 0, false
	}
	end := make([]byte, min(info.Size(), 1<<10))
	if _, err := file.ReadAt(end, 0); err != nil || !bytes.Contains(end, []byte(`"sessionId":`+toJSON(session))) {
		return 0, false
	}
	offset = info.Size() - int64(len(end))
	if _, err := file.ReadAt(end, offset); err != nil {
		return 0, false
	}
	found := regexp.MustCompile(`\n\{"\$rewindTo":"[^"]*"\}\n(\{"\$set":\{"lastUpdated":"[^"]*"\}\}\n)*$`).FindIndex(end)
	if found == nil {
		return 0, false
	}
	return offset + int64(found[0]) + 1, true
}

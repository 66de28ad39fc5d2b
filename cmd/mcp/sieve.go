package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// sieve is the SDK's stream. It answers by itself each line that is no
// message, at which the SDK would end the session.
type sieve struct {
	in *bufio.Reader
	// unread is the rest of the last good line.
	unread []byte

	mu  sync.Mutex
	out io.Writer
}

func newSieve(in io.Reader, out io.Writer) *sieve {
	return &sieve{in: bufio.NewReader(in), out: out}
}

func (s *sieve) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		line, tooLong, err := readLine(s.in)
		if err != nil {
			return 0, err
		}
		var refused object
		switch {
		case tooLong:
			refused = answer(idAtAnEnd(line), jsonrpc.CodeInvalidRequest, "the line is longer than 16 MiB, and a task holds 1 MiB; keep the text in a file, and name that")
		case len(bytes.TrimSpace(line)) == 0:
			continue
		default:
			refused = refusal(line)
		}
		if refused == nil {
			s.unread = append(bytes.TrimSpace(line), '\n')
		} else if _, err := s.Write([]byte(encode(refused) + "\n")); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *sieve) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.out.Write(p)
}

func (s *sieve) Close() error { return nil }

func answer(id any, code int, message string) object {
	return object{"jsonrpc": "2.0", "id": id, "error": object{"code": code, "message": message}}
}

// refusal gives the answer to a line that is neither a message nor a batch of them, and else nil.
func refusal(line []byte) object {
	if !json.Valid(bytes.TrimSpace(line)) {
		return answer(nil, jsonrpc.CodeParseError, "the line is not JSON; send each message on one line")
	}
	var batch []json.RawMessage
	if json.Unmarshal(line, &batch) != nil || len(batch) == 0 {
		batch = []json.RawMessage{line}
	}
	for _, message := range batch {
		if _, err := jsonrpc.DecodeMessage(message); err != nil {
			var head struct{ ID any }
			_ = json.Unmarshal(line, &head)
			id, _ := jsonrpc.MakeID(head.ID)
			return answer(id.Raw(), jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message: "+prefix(err.Error(), 200))
		}
	}
	return nil
}

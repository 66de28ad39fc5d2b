package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxLine leaves room in the SDK's limit for line ends.
	maxLine = sdk.DefaultMaxLineLength - 2
	// keptEnd is how much is kept of the end of a line that is too long.
	keptEnd = 1 << 10
)

// readLine reads a line of any length in bounded memory. Of one that is longer than maxLine it gives only both ends.
func readLine(in *bufio.Reader) (line []byte, tooLong bool, err error) {
	for {
		piece, err := in.ReadSlice('\n')
		line = append(line, piece...)
		tooLong = len(line) > maxLine
		if len(line) > maxLine+keptEnd {
			line = append(line[:maxLine], line[len(line)-keptEnd:]...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case errors.Is(err, io.EOF) && len(line) > 0:
			return line, tooLong, nil
		default:
			return line, tooLong, err
		}
	}
}

// idAtAnEnd finds the id of a message that has lost its middle, since its sender
// waits for the answer with that id. Clients put it before the params, or last.
func idAtAnEnd(line []byte) any {
	var value any
	last := regexp.MustCompile(`[,{]\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(,\s*"\w+"\s*:\s*"[^"\\]*"\s*)*}\s*$`)
	if found := last.FindSubmatch(line[len(line)-keptEnd:]); found != nil {
		_ = json.Unmarshal(found[1], &value)
	} else {
		value = leadingID(line[:keptEnd])
	}
	id, _ := jsonrpc.MakeID(value)
	return id.Raw()
}

func leadingID(start []byte) any {
	members := json.NewDecoder(bytes.NewReader(start))
	if open, _ := members.Token(); open != json.Delim('{') {
		return nil
	}
	for {
		var value any
		key, err := members.Token()
		if err != nil || members.Decode(&value) != nil {
			return nil
		}
		if key == "id" {
			return value
		}
	}
}

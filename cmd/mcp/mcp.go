// Package mcp serves the board to agents over the Model Context Protocol. It
// only translates: arguments into operations of the board, and their results
// into JSON that fits a model's context. It has no rules of its own.
package mcp

import (
	"context"
	"errors"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

const instructions = "A task board shared with people and other agents, for work that outlives this conversation. " +
	"Keep the steps of your current job off it. Find work with task_list, take it with task_claim, end it with task_done. " +
	"Before anything irreversible, create a task of type approval and leave the deed to its follow-up: only people approve."

// Server is one client's way to the board.
type Server struct {
	// Open gives the board. It is asked at every call, so the server can start before there is one.
	Open func() (*api.Board, error)
	// Caller is always taken for an agent. Without a name, it is named after the client and the current folder.
	Caller  api.Caller
	Version string
}

// Serve answers the messages from in, in order, until in or ctx ends.
func (s Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "taskboard", Version: s.Version}, &sdk.ServerOptions{
		Instructions: instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	for _, t := range tools() {
		server.AddTool(t.definition(), func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			result, err := s.call(ctx, t, request)
			if err != nil {
				result = object{"error": explain(err)}
			}
			return &sdk.CallToolResult{IsError: err != nil, Content: []sdk.Content{&sdk.TextContent{Text: encode(result)}}}, nil
		})
	}
	if err := server.Run(ctx, newTransport(in, out)); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// call is one use of a tool.
type call struct {
	arguments
	ctx   context.Context
	board *api.Board
}

func (s Server) call(ctx context.Context, t tool, request *sdk.CallToolRequest) (_ object, err error) {
	c, caller := call{ctx: ctx}, s.Caller
	caller.Agent = true
	if caller.Name == "" {
		client := ""
		if info := request.ClientInfo(); info != nil {
			client = info.Name
		}
		caller.Name = word(client, "agent") + folderSuffix()
	}
	c.arguments, err = parse(t.name, t.params, request.Params.Arguments)
	if err != nil {
		return nil, err
	}
	b, err := s.Open()
	if err != nil {
		return nil, err
	}
	c.board = b.As(caller, inTools)
	result, err := t.run(c)
	if errors.Is(err, task.ErrConflict) {
		err = conflict{err, c.next(t.name)}
	}
	return result, err
}

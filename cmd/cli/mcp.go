package cli

import (
	"taskboard/cmd/mcp"
	"taskboard/scan/advice"
)

func mcpCommand() command {
	return command{
		name:    "mcp",
		summary: "Serve the board to an agent over MCP, on stdin and stdout",
		about: "An agent program starts this itself. The caller is an agent, so it cannot approve.\n" +
			"Without --as, its name is the client's and the current folder's, such as claude-code-shop.",
		examples: []string{"mcp --as crawler"},
		run: func(c *call) error {
			c.json = false // not even an error may join the protocol on stdout
			if _, err := c.dir(); err != nil {
				c.note("warning: %s", advice.Error(err))
			}
			if columns(c.process.Stdout) > 0 {
				c.note("waiting for an MCP client on stdin; register it like this: claude mcp add taskboard -- taskboard mcp")
			}
			server := mcp.Server{Open: c.board, Caller: c.caller(), Version: c.process.Version}
			return server.Serve(c.ctx, c.process.Stdin, c.process.Stdout)
		},
	}
}

package cli

import (
	"context"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/cmd/web"
)

func webService() service {
	return service{
		flags: []cli.Flag{
			text("web", "show the board in a browser, at `ADDR`: PORT or :PORT on loopback, or HOST:PORT; port 0 picks a free one"),
			text("web-url", "the `URL` that a proxy gives the web board, as https://board.example.org"),
		},
		prepare: func(c *call, b *api.Board) (func(context.Context) error, error) {
			server, err := web.Listen(c.ctx, b, web.Address{Listen: c.String("web"), Public: c.String("web-url")})
			if err != nil {
				return nil, err
			}
			return server.Serve, c.result(map[string]string{"url": server.URL()}, func() { c.printf("%s", server.URL()) })
		},
	}
}

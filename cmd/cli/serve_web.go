package cli

import (
	"context"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/cmd/web"
)

// tokenService comes before webService, which reads the token.
func tokenService() service {
	return service{
		flags: []cli.Flag{toggle("new-token", "replace the web board's token, which signs every device out")},
		prepare: func(c *call, b *api.Board) (func(context.Context) error, error) {
			return func(context.Context) error { return nil }, b.NewWebToken(c.ctx)
		},
	}
}

func webService() service {
	return service{
		flags: []cli.Flag{
			text("web", "show the board in a browser, at `ADDR`: PORT or :PORT on loopback, or HOST:PORT; port 0 picks a free one"),
			text("web-url", "the `URL` that a proxy gives the web board, as https://board.example.org; notifications link to it"),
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

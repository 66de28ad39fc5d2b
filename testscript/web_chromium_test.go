package testscript

import (
	"context"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
)

// chromium is a tab of headless Chromium, as a browser.
type chromium struct {
	ctx    context.Context
	mu     sync.Mutex
	errors []string
}

func openChromiumTab(t *testing.T) browser {
	c := &chromium{ctx: openChromium(t)}
	console := chromedp.Console(c.ctx)
	go func() {
		for m, err := range console {
			if err == nil && (m.IsException() || m.Source == "security") {
				c.mu.Lock()
				c.errors = append(c.errors, m.Text)
				c.mu.Unlock()
			}
		}
	}()
	return c
}

func (c *chromium) navigate(address string) error {
	return chromedp.Do(c.ctx, chromedp.Navigate(address))
}

func (c *chromium) resize(width, height int) error {
	return chromedp.Do(c.ctx, chromedp.EmulateViewport(int64(width), int64(height)))
}

func (c *chromium) evaluate(script string) (string, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
}

func (c *chromium) screenshot() ([]byte, error) {
	return chromedp.Run(c.ctx, chromedp.FullScreenshot(100))
}

func (c *chromium) click(x, y int) error {
	return chromedp.Do(c.ctx, chromedp.MouseClickXY(float64(x), float64(y)))
}

func (c *chromium) scriptErrors() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	logged := c.errors
	c.errors = nil
	return logged
}

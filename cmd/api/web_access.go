package api

import (
	"context"
	"crypto/rand"
	"fmt"
)

// WebToken gives a function that reads the web board's token as it is at that moment. A person's token is
// stored and lasts. An agent that serves the board must not learn that one, and gets one for this call alone.
func (b *Board) WebToken(ctx context.Context) (func() (string, error), error) {
	me, err := b.Me(ctx)
	if err != nil {
		return nil, err
	}
	if !me.Person {
		token := rand.Text()
		return func() (string, error) { return token, nil }, nil
	}
	if err := b.clone.KeepWebToken(false); err != nil {
		return nil, fmt.Errorf("the web board has no token: %w; `serve --new-token` makes one", err)
	}
	return b.clone.WebToken, nil
}

// NewWebToken replaces the lasting token, which signs every device out.
func (b *Board) NewWebToken(ctx context.Context) error {
	if err := b.mustBePerson(ctx, "replace the web board's token"); err != nil {
		return err
	}
	return b.clone.KeepWebToken(true)
}

// LinkTo has this clone's notifications lead to an origin, unless the caller is an agent.
// undo brings back the origin before it, if no other has been set meanwhile.
func (b *Board) LinkTo(ctx context.Context, origin string) (undo func() error, err error) {
	me, err := b.Me(ctx)
	if err != nil || !me.Person {
		return func() error { return nil }, err
	}
	before := b.clone.WebURL()
	undo = func() error {
		if b.clone.WebURL() != origin {
			return nil
		}
		return b.clone.SetWebURL(before)
	}
	return undo, b.clone.SetWebURL(origin)
}

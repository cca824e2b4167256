package cli

import (
	"context"
	"errors"

	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// warnIfPlaying says so if "savescope run" has a game running on the folder around a path.
func warnIfPlaying(ctx context.Context, a *app, path string) error {
	h, name, err := a.find(ctx, path)
	if err != nil {
		return err
	}
	node, err := h.Peek(ctx)
	if err != nil {
		return err
	}
	status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: name})
	if status.Playing {
		a.log.line("%s", words.GameRunning)
	}
	return errors.Join(err, node.Close())
}

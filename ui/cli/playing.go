package cli

import (
	"errors"

	"savescope/ui/internal/words"
)

// warnIfPlaying says so if "savescope run" has a game running on the folder around a path.
func warnIfPlaying(a *app, path string) error {
	h, name, err := a.find(path)
	if err != nil {
		return err
	}
	node, err := h.Peek()
	if err != nil {
		return err
	}
	status, err := node.Status(name)
	if status.Playing {
		a.log.line("%s", words.GameRunning)
	}
	return errors.Join(err, node.Close())
}

package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/inspect"
)

// remedies say what to do about the failures that any command can meet.
var remedies = []struct {
	cause  error
	advice string
}{
	{syscall.ENOSPC, "free some space on that disk, and try again"},
	{syscall.EDQUOT, "free some space on that disk, and try again"},
	{syscall.EROFS, "use a disk that can be written"},
	{fs.ErrPermission, "change its permissions, or run as its owner"},
	{fs.ErrNotExist, "check the path"},
	{syscall.ENOENT, "check the path"},
	{syscall.ENOTDIR, "check the path"},
	{syscall.ENAMETOOLONG, "check the path"},
	{syscall.ELOOP, "check the path"},
	{syscall.EISDIR, "name a file"},
	{history.ErrDamaged, `try another version, and "savescope verify DIR" to see which are sound`},
	{history.ErrLocked, "try again when it has finished"},
	{api.ErrClosed, "try again"},
}

// explain puts an error on one line, as "what failed; what to do next". One that has both parts stays as it is.
func explain(err error) string {
	text := err.Error()
	for _, r := range remedies {
		// A running node's errors arrive as text.
		if !strings.Contains(text, "; ") && (errors.Is(err, r.cause) || strings.Contains(text, r.cause.Error())) {
			text += "; " + r.advice
		}
	}
	return strings.ReplaceAll(text, "\n", "; ")
}

// orElse gives advice to an error that has none.
func orElse(err error, advice string) error {
	if err == nil || strings.Contains(explain(err), "; ") {
		return err
	}
	return fmt.Errorf("%w; %s", err, advice)
}

func noSuchField(save *inspect.Save, err error) error {
	return fmt.Errorf("%s: %w", save.Name, orElse(err, `"savescope inspect FILE" lists its fields`))
}

package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/inspect"
	"savescope/ui/internal/words"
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

// withAdvice gives advice to an error that has none.
func withAdvice(err error, advice string) error {
	if err == nil || strings.Contains(explain(err), "; ") {
		return err
	}
	return fmt.Errorf("%w; %s", err, advice)
}

func noSuchField(save *inspect.Save, err error) error {
	return fmt.Errorf("%s: %w", save.Name, withAdvice(err, `"savescope inspect FILE" lists its fields`))
}

// withFolder puts the folder's path in the engine's advice to repair it.
func withFolder(folder, message string) string {
	return strings.ReplaceAll(message, "savescope verify DIR --repair", words.Command("verify", folder, "--repair"))
}

// screenCommandLine is the command that opens a folder's screen. A bare name could be taken for a command's.
func screenCommandLine(dir string) string {
	if filepath.IsLocal(dir) && dir != "." {
		dir = "." + string(filepath.Separator) + filepath.Clean(dir)
	}
	return words.Command(dir)
}

const earlierHint = `try its .bak, or a version that "savescope history SLOT" lists`

// limitHint says how to raise the setting that a save was refused by.
func limitHint(s *inspect.Save) string {
	return fmt.Sprintf(`for a save in a watched folder, that is "savescope config DIR %s VALUE"`, s.Refusal.Setting)
}

// unreadableError is the error for a save whose fields are needed but cannot be read.
func unreadableError(s *inspect.Save) error {
	advice := `"savescope inspect FILE" shows its bytes, and --decoder or the setting decoder adds a format`
	switch {
	case s.Refusal != nil && !s.Damaged():
		advice = limitHint(s)
	case s.Locked:
		advice = passwordHint
	case s.Damaged() || s.Blank:
		advice = earlierHint
	case s.NeedsDecoder():
		advice = "check --decoder, or the setting decoder"
	}
	if s.Failure != nil && s.Refusal == nil {
		return fmt.Errorf("%s: %w; %s", s.Name, s.Failure, advice)
	}
	return fmt.Errorf("%s: %s; %s", s.Name, s.Unreadable(), advice)
}

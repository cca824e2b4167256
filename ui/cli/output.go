package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/savefile"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// output is the flags of a command that makes a file.
type output struct {
	*consent
	path string
}

func outputFlags(c *cobra.Command) *output {
	o := &output{}
	c.Flags().StringVarP(&o.path, "output", "o", "", "the file to write, or - for standard output; a file that is there becomes `OUT`.bak")
	o.consent = consentFlags(c)
	c.PreRunE = func(*cobra.Command, []string) error {
		if o.path == "" {
			return usage("say where the result goes, with -o OUT")
		}
		return nil
	}
	return o
}

// put writes a command's result whole or not at all, and says what it did.
func (a *app) put(ctx context.Context, o *output, data []byte) error {
	info, err := os.Stat(o.path)
	switch {
	case isDir(o.path):
		return fmt.Errorf("%s is a folder; name the file to write", o.path)
	case o.dryRun:
		a.out.line("%s would be written (%s)", o.path, words.Size(len(data)))
		return nil
	case o.path == "-" && term.IsTerminal(int(os.Stdout.Fd())):
		return errors.New("a save is not for a terminal; give -o a file, or pipe it")
	case o.path == "-":
		a.out.write(string(data))
		return nil
	case savefile.IsStream(o.path):
		return os.WriteFile(o.path, data, 0o666)
	case err == nil && o.asks():
		if err := a.confirm(fmt.Sprintf("Replace %s (%s) with %s?", o.path, words.Size(info.Size()), words.Size(len(data)))); err != nil {
			return err
		}
	}
	if err := savefile.WithLock(o.path, func() error { return a.overwrite(ctx, o.path, data) }); err != nil {
		return fmt.Errorf("write %s: %w", o.path, err)
	}
	a.log.line("wrote %s (%s)", o.path, words.Size(len(data)))
	return nil
}

// overwrite puts data in a file, whatever that holds.
func (a *app) overwrite(ctx context.Context, path string, data []byte) error {
	if !exists(path) {
		return savefile.Replace(path, data, nil, true)
	}
	f, err := a.locate(path)
	if err != nil {
		return err
	}
	if f.config.Bak {
		return savefile.Replace(path, data, nil, true)
	}
	// With no .bak, only history can keep what is replaced.
	if f.data, err = savefile.Read(path, f.config.MaxFileSize); err != nil {
		return err
	}
	_, err = a.rewrite(ctx, f, data, "written by a command")
	return err
}

var errNoSlot = errors.New("not a slot")

// rewrite replaces a file that must still hold what was read from it. It goes through the file's node if it is a slot,
// and then returns the new version.
func (a *app) rewrite(ctx context.Context, f file, data []byte, why string) (int, error) {
	if !f.watched {
		return 0, savefile.Replace(f.path, data, f.data, true)
	}
	version, err := ask(ctx, a, f.path, func(node control.Node, name string) (int, error) {
		status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: name})
		if err != nil {
			return 0, err
		}
		if len(status.Slots) == 0 && status.Unread == 0 { // ignored, a companion, or only just saved
			return 0, errNoSlot
		}
		return control.Write.Call(ctx, node, api.WriteRequest{
			Slot: name, Data: data, Replaces: envelope.Sum(f.data), Why: why,
		})
	})
	if errors.Is(err, errNoSlot) {
		return 0, savefile.Replace(f.path, data, f.data, f.config.Bak)
	}
	return version, err
}

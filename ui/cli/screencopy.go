package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"savescope/engine/api"
	"savescope/engine/bundle"
	"savescope/engine/format"
	"savescope/ui"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

// isCopy reports whether a path names something that the screen shows with no node: a bundle or a part of one, a file,
// or a version of a slot.
func (cmd *screenCommand) isCopy(path string) bool {
	if isDir(path) {
		return false
	}
	return exists(path) || cmd.nodes.bundles.has(path) || isVersionOfFile(path)
}

func isVersionOfFile(path string) bool {
	for at, r := range path {
		if r == '@' && at > 0 && exists(path[:at]) && !isDir(path[:at]) {
			return true
		}
	}
	return false
}

func (cmd *screenCommand) needsTerminal(path string) error {
	command := "inspect"
	if cmd.nodes.bundles.has(path) {
		command = "status"
	}
	return fmt.Errorf(`the screen needs a terminal; without one, use "%s", or "ssh -t"`, words.Command(command, path))
}

// openCopy returns the screen for such a path. It starts no node, and makes no state.
func (cmd *screenCommand) openCopy(ctx context.Context, path string) (ui.Options, error) {
	screen := ui.Options{ReadOnly: true}
	b, scope, err := cmd.nodes.bundles.find(path)
	if err != nil {
		return screen, err
	}
	if b != nil {
		node := host.BundleNode{Bundle: b, Scope: scope}
		if parseSource(ctx, node, path, scope).Version == "" {
			if cmd.files.decoders.given() {
				return screen, usage("--decoder is for one file; name a version in the bundle, as SLOT@N")
			}
			screen.Node, screen.Folder = node, b.Path()
			_, err = statusOf(ctx, node, path, scope)
			return screen, err
		}
	}
	if b, err = cmd.readAlone(ctx, path); err != nil {
		return screen, err
	}
	screen.Node, screen.Folder, screen.FirstTab = host.BundleNode{Bundle: b}, b.Path(), "Tree"
	return screen, nil
}

func (cmd *screenCommand) readAlone(ctx context.Context, path string) (*bundle.Bundle, error) {
	f, err := cmd.files.read(ctx, path)
	if err != nil {
		return nil, err
	}
	alone := bundle.File{Slot: f.source.Slot, Data: f.data}
	if alone.Config, err = cmd.files.decoders.apply(f.config, f.source.Slot); err != nil {
		return nil, err
	}
	if alone.Path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if f.source.Version != "" {
		alone.Version, err = cmd.files.version(ctx, f)
		return bundle.Of(alone), err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	alone.Version = api.Version{Version: 1, Time: info.ModTime(), Origin: "the file"}
	if verdict := format.Check(f.data, f.config.LayerOptions(nil)); verdict.Proof == format.Broken {
		alone.Version.Damaged, alone.Version.Cause = true, verdict.Cause
	}
	return bundle.Of(alone), nil
}

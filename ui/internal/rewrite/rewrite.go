// Package rewrite replaces a file of a watched folder with content that was made from its own. It is how the commands
// and the screen write an edit.
package rewrite

import (
	"context"
	"fmt"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/savefile"
	"savescope/ui/control"
)

// File is new content for a file in a node's folder.
type File struct {
	Path     string
	Name     string // in the folder
	Old, New []byte
	Bak      bool // the folder's setting, for a file that is no slot
}

// Through replaces the file, which must still have its old content. If it is a slot, it goes through the node, and
// Through returns the new version.
func (f File) Through(ctx context.Context, node control.Node, why string) (version int, err error) {
	status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: f.Name})
	if err != nil {
		return 0, err
	}
	if len(status.Slots) == 0 && status.Unread == 0 { // ignored, a companion, or only just saved
		return 0, savefile.Replace(f.Path, f.New, f.Old, f.Bak)
	}
	req := api.WriteRequest{Slot: f.Name, Data: f.New, Replaces: envelope.Sum(f.Old), Why: why}
	return control.Write.Call(ctx, node, req)
}

// SidecarError is for a checksum file that could not be written after its save was.
func SidecarError(save, sidecar string, err error) error {
	return fmt.Errorf("%s was changed, but its checksum in %s was not (%w); restore the save", save, sidecar, err)
}

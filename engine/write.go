package engine

import (
	"errors"
	"fmt"

	"savescope/engine/api"
	"savescope/engine/slot"
)

// Write makes the content a new version, by the same path as any other, and returns its number.
func (n *Node) Write(req api.WriteRequest) (int, error) {
	return call(n, func() (int, error) {
		h, err := n.holdSettled(req.Slot)
		if err != nil {
			return 0, err
		}
		defer h.Release()
		switch {
		case h.unreadable != nil:
			return 0, h.unreadable
		case h.record.Disk.Hash != req.Replaces || h.file == nil:
			return 0, errors.New("it has been saved again meanwhile; nothing was written, so try again")
		case int64(len(req.Data)) > h.setup.MaxFileSize.Bytes:
			return 0, fmt.Errorf("it would be larger than max_file_size (%s); raise that setting", h.setup.MaxFileSize)
		}
		v := h.describe(slot.File{Data: req.Data})
		v.Saved = n.opts.Clock.Now().UnixMicro()
		if err := h.edit(v, req.Data); err != nil {
			return 0, err
		}
		number := h.record.Disk.Number
		n.emit(api.Event{Kind: api.KindAction, Slot: h.name, Version: number, Message: fmt.Sprintf("%s, as @%d", req.Why, number)})
		return number, nil
	})
}

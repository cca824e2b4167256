package bars

import (
	"fmt"
	"slices"

	"github.com/charmbracelet/bubbles/key"

	"savescope/engine/api"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// Footer is the bottom line of the screen while no dialog or prompt is open.
type Footer struct {
	Scope      keys.Scope
	Slot       api.SlotStatus // The selected slot.
	Shown      pane.Shown
	PaneHints  []key.Binding // The keys of the pane that has the focus.
	Filterable bool          // That pane can be filtered.

	Frozen, Paused, Zoomed bool
	SuggestPairing         bool // The screen can pair, and the node has no peer.
	HasNoNode              bool // The screen shows a bundle or a file.
	Attached               bool // Quitting leaves the node running.
}

// Draw offers as many keys as fit, and always help and the way out.
func (f Footer) Draw(width int) widget.Line {
	quit := keys.Quit
	if f.Attached {
		quit = widget.Relabel(keys.Quit, "detach")
	}
	offered, last := f.usefulKeys(), widget.KeyHints(keys.Help, quit)
	for len(offered) > 0 && widget.KeyHints(offered...).Width()+last.Width() > width {
		offered = offered[:len(offered)-1]
	}
	return widget.KeyHints(offered...).Join(last)
}

// usefulKeys lists the keys that would do something now, each once, the most urgent first.
func (f Footer) usefulKeys() (useful []key.Binding) {
	offer := func(when bool, more ...key.Binding) {
		for _, b := range more {
			listed := slices.ContainsFunc(useful, func(k key.Binding) bool { return k.Help().Key == b.Help().Key })
			if when && f.Scope.Allows(b) && !listed {
				useful = append(useful, b)
			}
		}
	}
	hasSlot := f.Slot.Name != ""
	offer(f.Frozen, widget.Relabel(keys.Freeze, "resume"))
	offer(f.Paused, widget.Relabel(keys.Pause, "sync again"))
	offer(f.Zoomed, widget.Relabel(keys.Zoom, "all panes"))
	offer(len(f.Slot.Rivals) > 0 || f.Slot.State == api.Conflict, widget.Relabel(keys.Conflict, "resolve"))
	offer(f.Shown.Locked, widget.Relabel(keys.Password, "password"))
	offer(f.Shown.Marked, widget.Relabel(widget.KeyBack, "unmark"))
	offer(f.Shown.Past > 0, widget.Relabel(keys.Restore, fmt.Sprintf("restore @%d", f.Shown.Past)))
	offer(f.Shown.Past > 0, widget.Relabel(widget.KeyBack, "latest"))
	offer(true, f.PaneHints...)
	offer(f.SuggestPairing, widget.Relabel(keys.Peers, "pair"))
	offer(hasSlot, keys.Snapshot, keys.Resync)
	offer(f.Slot.Set != "", widget.Relabel(keys.Restore, "previous save"))
	offer(hasSlot, keys.Restore)
	offer(hasSlot && f.Scope.Collector, widget.Relabel(keys.Mark, "compare"), widget.Relabel(keys.Send, "send"))
	offer(f.Filterable, keys.Filter)
	offer(!f.HasNoNode, keys.Freeze, widget.Relabel(keys.Peers, "peers"))
	offer(true, keys.NextTab, keys.NextPane)
	return useful
}

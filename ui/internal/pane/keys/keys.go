// Package keys lists the keys of the screen, and draws the help from them. It does not say what a key does:
// the pane that has the focus, or the root model's table of commands, decides that.
package keys

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"

	"savescope/ui/internal/widget"
)

// The keys of the panes.
var (
	Snapshot    = widget.Bind("s", "snapshot", "s")
	Resync      = widget.Bind("r", "resync", "r")
	ResyncAll   = widget.Bind("R", "resync all", "R")
	Restore     = widget.Bind("b", "restore .bak", "b")
	Undo        = widget.Bind("u", "undo", "u")
	Mark        = widget.Bind("x", "mark", "x")
	Label       = widget.Bind("L", "label", "L")
	Export      = widget.Bind("e", "export", "e")
	Conflict    = widget.Bind("c", "resolve a conflict", "c")
	Send        = widget.Bind("S", "send to a tester", "S")
	Independent = widget.Bind("I", "take out of its set", "I")
	Pause       = widget.Bind("ctrl+p", "pause or resume sync", "ctrl+p")

	Peers      = widget.Bind("i", "peers and pairing", "i")
	Find       = widget.Bind("f", "find in history", "f")
	Filter     = widget.Bind("/", "filter", "/")
	Freeze     = widget.Bind("space", "freeze", " ")
	Heartbeats = widget.Bind("p", "toggle heartbeats", "p")
	Password   = widget.Bind("P", "give a password", "P")
	Zoom       = widget.Bind("z", "zoom the pane", "z")
	Help       = widget.Bind("?", "help", "?")
	Quit       = widget.Bind("q", "quit", "q")
	Interrupt  = widget.Bind("ctrl+c", "quit", "ctrl+c")

	Pane           = widget.Bind("1 2 3 4", "go to a pane", "1", "2", "3", "4")
	NextPane       = widget.Bind("tab", "next pane", "tab")
	PreviousPane   = widget.Bind("shift+tab", "previous pane", "shift+tab")
	NextTab        = widget.Bind("]", "next tab", "]")
	PreviousTab    = widget.Bind("[", "previous tab", "[")
	NextFolder     = widget.Bind("}", "next folder", "}")
	PreviousFolder = widget.Bind("{", "previous folder", "{")

	Unfold         = widget.Bind("→ l", "unfold", "right", "l")
	Fold           = widget.Bind("← h", "fold", "left", "h")
	NextMatch      = widget.Bind("n", "next match", "n")
	PreviousMatch  = widget.Bind("N", "previous match", "N")
	NextChange     = widget.Bind("d", "next change", "d")
	PreviousChange = widget.Bind("D", "previous change", "D")
	CopyPath       = widget.Bind("Y", "copy path", "Y")
	CopyValue      = widget.Bind("y", "copy value", "y")
	Mute           = widget.Bind("m", "mute", "m")
	Trace          = widget.Bind("t", "trace", "t")
	Pin            = widget.Bind("+", "pin", "+")
	Alert          = widget.Bind("a", "alert", "a")
	Edit           = widget.Bind("E", "edit", "E")
	AddField       = widget.Bind("A", "add", "A")
	RemoveField    = widget.Bind("X", "remove", "X")
)

// The answers to a dialog, whose own footer lists them.
var (
	Yes          = widget.Bind("y", "yes", "y", "Y")
	Anyway       = widget.Bind("F", "write it anyway", "F")
	Only         = widget.Bind("o", "only this file", "o")
	Ours         = widget.Bind("o", "keep ours", "o")
	Theirs       = widget.Bind("t", "keep theirs", "t")
	Merge        = widget.Bind("m", "merge", "m")
	AlertChanges = widget.Bind("c", "changes", "c")
	AlertMissing = widget.Bind("g", "goes missing", "g")
	AlertRange   = widget.Bind("r", "leaves a range", "r")
	AlertRemove  = widget.Bind("x", "remove", "x")
	Invite       = widget.Bind("i", "invite", "i")
	Join         = widget.Bind("J", "join", "J")

	// These two are capitals, because an invite that is pasted as keys has none.
	Revoke        = widget.Bind("X", "revoke", "X")
	CancelInvites = widget.Bind("C", "cancel invites", "C")

	KeepMode = widget.Bind("m", "keep the mode", "m")
)

// Actions change a save, a setting or a file. A read-only screen has none of them.
var Actions = []key.Binding{
	Snapshot, Resync, ResyncAll, Restore, Undo, Label, Export, Conflict, Send, Independent, Pause, Mute, Pin, Alert,
	Edit, AddField, RemoveField,
}

// Scope has the facts about a screen that decide which keys work on it.
type Scope struct{ ReadOnly, Collector, SeveralFolders bool }

// Allows reports whether a key of the panes does anything on such a screen.
func (s Scope) Allows(b key.Binding) bool {
	isOneOf := func(keys ...key.Binding) bool {
		return slices.ContainsFunc(keys, func(k key.Binding) bool { return slices.Equal(k.Keys(), b.Keys()) })
	}
	switch {
	case isOneOf(NextFolder, PreviousFolder):
		return s.SeveralFolders
	case isOneOf(Send) && !s.Collector:
		return false
	}
	return !s.ReadOnly || !isOneOf(Actions...)
}

package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
)

// works reports whether a key of the panes does anything on this screen.
func (m *model) works(b key.Binding) bool {
	among := func(keys ...key.Binding) bool {
		return slices.ContainsFunc(keys, func(k key.Binding) bool { return slices.Equal(k.Keys(), b.Keys()) })
	}
	if among(keyNextFolder, keyPreviousFolder) {
		return m.folders != nil
	} else if among(keySend) && m.status.Mode != collectMode {
		return false
	}
	return !m.ReadOnly || !among(actionKeys...)
}

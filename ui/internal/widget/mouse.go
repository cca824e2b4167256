package widget

import (
	tea "github.com/charmbracelet/bubbletea"
)

// WheelRows is the number of rows that one turn of the wheel scrolls.
const WheelRows = 3

// WheelKey returns the arrow key that does the same as a turn of the wheel, or false if the wheel did not turn.
func WheelKey(msg tea.MouseMsg) (tea.KeyMsg, bool) {
	if msg.Button == tea.MouseButtonWheelUp {
		return tea.KeyMsg{Type: tea.KeyUp}, true
	}
	return tea.KeyMsg{Type: tea.KeyDown}, msg.Button == tea.MouseButtonWheelDown
}

// IsClick reports whether the left button was pressed.
func IsClick(msg tea.MouseMsg) bool {
	return msg.Button == tea.MouseButtonLeft && msg.Action == tea.MouseActionPress
}

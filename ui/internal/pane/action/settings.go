package action

import (
	"slices"
	"strconv"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
)

// configure changes one setting. The function is given the node's settings as they are when the task runs,
// and returns the new setting and what to say once it is stored.
func configure(c Client, doing string, change func(config.Config) (config.Setting, string)) pane.Task {
	return pane.Task{Doing: doing, Do: func() (tea.Msg, error) {
		cfg, err := control.Config.Call(c.ctx, c.node, control.None{})
		if err != nil {
			return nil, err
		}
		setting, outcome := change(cfg)
		_, err = control.Configure.Call(c.ctx, c.node, control.ConfigureRequest{Changes: []config.Setting{setting}})
		return widget.Notify(themes.Plain, outcome), err
	}}
}

// TogglePause pauses syncing, or resumes it.
func TogglePause(c Client) tea.Msg {
	return configure(c, "asking the node", func(cfg config.Config) (config.Setting, string) {
		outcome := "paused: saves are recorded and not synced, across restarts too"
		if cfg.Paused {
			outcome = "syncing again"
		}
		return config.Setting{Key: "paused", Value: strconv.FormatBool(!cfg.Paused)}, outcome
	})
}

// ToggleMute mutes a field in every element of its lists, or drops the patterns that mute it.
func ToggleMute(c Client, path string) tea.Msg {
	return configure(c, "muting", func(cfg config.Config) (config.Setting, string) {
		mutesIt := func(pattern string) bool { return tree.NewPatterns(pattern).Match(path) }
		patterns := slices.DeleteFunc(slices.Clone(cfg.Mute), mutesIt)
		outcome := "changes to " + path + " show again"
		if len(patterns) == len(cfg.Mute) {
			patterns = append(patterns, tree.AnyElement(path))
			outcome = "muted " + tree.AnyElement(path) + "; m on it in the tree brings it back"
		}
		return config.Setting{Key: "mute", Value: config.FormatList(patterns)}, outcome
	})
}

// TogglePin pins a field of a slot, or unpins it.
func TogglePin(c Client, slot, path string) tea.Msg {
	pin := config.Pin{Slot: slot, Field: path}
	return configure(c, "pinning", func(cfg config.Config) (config.Setting, string) {
		pins := slices.DeleteFunc(slices.Clone(cfg.Pins), func(other config.Pin) bool { return other == pin })
		outcome := "unpinned " + path
		if len(pins) == len(cfg.Pins) {
			pins = append(pins, pin)
			outcome = "pinned " + path + "; it shows under the slots"
		}
		return config.Setting{Key: "pin", Value: config.FormatTables(pins)}, outcome
	})
}

// AskPassword takes the password for encrypted saves. The screen keeps it, and the node is not told.
func AskPassword(keyring *inspect.Keyring) tea.Msg {
	prompt := widget.NewPrompt("password", "", func(text string) tea.Msg {
		keyring.Give(text)
		return pane.Reopen{}
	})
	prompt.Secret = true
	return prompt
}

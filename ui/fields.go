package ui

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// maxCopied is about what terminals take in one request.
const maxCopied = 70_000

// pressOnField handles the keys that act on one field, wherever it shows. It returns nil for any other.
func pressOnField(msg tea.KeyMsg, path string, value *tree.Node) request {
	if key.Matches(msg, keyCopyValue) {
		return copyValue(value)
	}
	return pressOnPath(msg, path)
}

var fieldKeys = []struct {
	key key.Binding
	do  func(path string) request
}{{keyCopyPath, copyText}, {keyMute, toggleMute}, {keyTrace, traceField}, {keyPin, togglePin}, {keyAlert, askAlert}}

func pressOnPath(msg tea.KeyMsg, path string) request {
	for _, k := range fieldKeys {
		if key.Matches(msg, k.key) {
			return k.do(path)
		}
	}
	return nil
}

func copyValue(n *tree.Node) request {
	switch {
	case n.Kind == tree.Bytes:
		return copyText(hex.EncodeToString([]byte(n.Text)))
	case !n.Branch():
		return copyText(n.Text)
	}
	return func(m *model) tea.Cmd {
		return func() tea.Msg {
			text, err := inspect.JSON(n, maxCopied)
			if errors.Is(err, inspect.ErrTooLong) {
				return tooMuchToCopy("more than " + words.Size(maxCopied))
			} else if err != nil {
				return failure(err).request()
			}
			return copyText(text)
		}
	}
}

func tooMuchToCopy(size string) request {
	const advice = `"savescope inspect --path" prints it`
	return notice{themes.Warn, size + " is too much for a terminal's clipboard; " + advice}.request()
}

// copyText shows the text too, since a terminal does not say whether it took it.
func copyText(text string) request {
	if len(text) > maxCopied {
		return tooMuchToCopy(words.Size(len(text)))
	}
	return func(m *model) tea.Cmd {
		clipboard := m.clipboard
		return m.act("copying", func() (notice, error) {
			return notice{themes.Plain, fmt.Sprintf("copied %.400s", text)}, clipboard(text)
		})
	}
}

// configure changes one setting from what it is now.
func (m *model) configure(doing string, change func(config.Config) (config.Setting, string)) tea.Cmd {
	node := m.Node
	return m.act(doing, func() (notice, error) {
		cfg, err := control.Config.Call(m.ctx, node, control.None{})
		if err != nil {
			return notice{}, err
		}
		setting, outcome := change(cfg)
		_, err = control.Configure.Call(m.ctx, node, control.ConfigureRequest{Changes: []config.Setting{setting}})
		return notice{themes.Plain, outcome}, err
	})
}

// toggleMute mutes a field in every element of its lists, or drops the patterns that mute it.
func toggleMute(path string) request {
	return func(m *model) tea.Cmd {
		return m.configure("muting", func(c config.Config) (config.Setting, string) {
			kept := slices.DeleteFunc(slices.Clone(c.Mute), func(pattern string) bool { return tree.NewPatterns(pattern).Match(path) })
			outcome := "changes to " + path + " show again"
			if len(kept) == len(c.Mute) {
				kept, outcome = append(kept, tree.AnyElement(path)), "muted "+tree.AnyElement(path)+"; m on it in the tree brings it back"
			}
			return config.Setting{Key: "mute", Value: config.FormatList(kept)}, outcome
		})
	}
}

func (m *model) askPassword() tea.Cmd {
	m.prompt = newPrompt("password", "")
	m.prompt.secret = true
	m.prompt.accept = func(m *model, text string) tea.Cmd {
		m.detail.reader.Keys.Give(text)
		m.reopen()
		return nil
	}
	return nil
}

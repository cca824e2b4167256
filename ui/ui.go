// Package ui is the screen's root model. It routes keys and messages, and lays out the panes, which are under
// internal/pane. The screen sees a node only through control.Node, calls it only from commands, and changes its own
// state only in Update.
package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/config"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/discover"
	"savescope/ui/internal/host"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/action"
	"savescope/ui/internal/pane/picker"
	"savescope/ui/internal/terminal"
)

const framesPerSecond = 30

// Options are what a screen shows of one node.
type Options struct {
	Node     control.Node
	Host     *host.Host             // The node's place and key, if the screen may use them.
	Folder   string                 // It shows until the node answers.
	Attached bool                   // The node is in another process, and outlives the screen.
	ReadOnly bool                   // The screen offers no action, and has no means to carry one out.
	Theme    *themes.Theme          // The default is the environment's.
	Password string                 // It opens encrypted saves. The default is the config's.
	Invite   string                 // The screen opens with the question whether to join by it.
	FirstTab string                 // The tab of the detail pane that the screen opens on, if not the usual one.
	Captions <-chan Caption         // The demo's narration, or nil.
	Game     <-chan pane.GameReport // Reports from a game in this process, or nil.

	clipboard action.Clipboard // The default is the terminal's.
}

// Caption is a line of narration.
type Caption struct {
	Text  string
	Tab   string // The screen turns to this tab, unless the user has pressed a key.
	Field string // The field for the Trace tab.
	Find  string // If it is not "", the screen searches for this in place of turning to a tab.
}

// Run shows the screen until the user quits or ctx is done. It puts the terminal back either way.
// Several nodes become tabs.
func Run(ctx context.Context, nodes ...Options) error {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		if nodes[i].Theme == nil {
			theme, err := themes.Choose("", false)
			if err != nil {
				return err
			}
			nodes[i].Theme = &theme
		}
	}
	// Calls to the nodes end after the screen has, so that none of them shows as a failure.
	calls, endCalls := context.WithCancel(context.WithoutCancel(ctx))
	defer endCalls()
	switch len(nodes) {
	case 0:
		return errors.New("the screen has no node to show")
	case 1:
		return display(ctx, &paced{Model: newModel(calls, nodes[0])})
	}
	return display(ctx, &paced{Model: newFolderTabs(calls, nodes)})
}

func display(ctx context.Context, root tea.Model) (err error) {
	release, err := terminal.Guard()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	err = runProgram(ctx, root,
		tea.WithAltScreen(), tea.WithMouseCellMotion(), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond))
	if err != nil && ctx.Err() == nil { // a terminal that has hung up cannot be read
		return fmt.Errorf("the screen: %w", err)
	}
	return nil
}

// Choice is what the user chose in the picker.
type Choice struct {
	Folder string // It is "" if the user would rather leave.
	Invite string // An invite that was pasted there, or "".
}

// Pick asks which folder to open.
func Pick(ctx context.Context, home config.Home, theme themes.Theme) (Choice, error) {
	system, err := discover.Here()
	if err != nil {
		return Choice{}, err
	}
	searching, stop := context.WithCancel(ctx)
	defer stop()
	p := picker.New(home, theme, func() []discover.Folder { return discover.Folders(searching, system) })
	err = display(ctx, p)
	return Choice{Folder: p.Picked(), Invite: p.Invite()}, err
}

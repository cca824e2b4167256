// Package ui is the screen. It sees a node only through control.Node, asks it only from commands that
// run beside the drawing, and changes its own state only in Update.
package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/terminal"
)

const framesPerSecond = 30

// Options are what a screen shows of one node.
type Options struct {
	Node     control.Node
	Host     *host.Host        // the node's place and key, if the screen may use them
	Folder   string            // to show until the node answers
	Attached bool              // the node is in another process, and outlives the screen
	ReadOnly bool              // no action is offered, and the screen is left only the means to look
	Theme    *themes.Theme     // default the environment's
	Password string            // for encrypted saves; default the config's
	Captions <-chan Caption    // if there is a story to tell
	Game     <-chan GameReport // if a game in this process reports on itself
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
	program := tea.NewProgram(root, tea.WithAltScreen(), tea.WithMouseCellMotion(), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond))
	defer context.AfterFunc(ctx, program.Quit)()
	if _, err := program.Run(); err != nil && ctx.Err() == nil { // a terminal that has hung up cannot be read
		return fmt.Errorf("the screen: %w", err)
	}
	return nil
}

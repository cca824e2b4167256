package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/config"
	"savescope/engine/registry"
	"savescope/ui/internal/host"
	"savescope/ui/internal/terminal"
	"savescope/ui/internal/words"
)

// moveTracker finds the node of a path for every command. It says when a folder was moved, and asks where that is
// unsure.
type moveTracker struct {
	registry registry.Registry
	console
	asks     bool            // there is a person to ask
	said     map[string]bool // a command may look a path up many times, but says each thing once
	declined map[registry.Doubt]bool
	failure  error // ends every later lookup too, so that a question is not asked again after Ctrl-C
}

func newMoveTracker(home config.Home, console console) *moveTracker {
	return &moveTracker{
		registry: host.Registry(home), console: console,
		said: map[string]bool{}, declined: map[registry.Doubt]bool{},
	}
}

// mayAsk reports whether a command may stop for a question. --yes means that it must not, and is no answer to this one.
func mayAsk(c *cobra.Command) bool {
	return !c.Flags().Changed("yes") && !c.Flags().Changed("dry-run") &&
		terminal.Interactive(os.Stderr) && !terminal.InBackground()
}

// find returns the watched folder that a path is in. If there is none, the caller reports the doubts that are left.
func (m *moveTracker) find(ctx context.Context, path string) (registry.Result, error) {
	if m.failure != nil {
		return registry.Result{}, m.failure
	}
	found, err := m.lookUp(ctx, path)
	if !errors.Is(err, registry.ErrNotWatched) {
		m.failure = err
	}
	return found, err
}

func (m *moveTracker) lookUp(ctx context.Context, path string) (registry.Result, error) {
	found, findErr := m.registry.Find(path)
	err := m.report(ctx, found)
	if err != nil {
		return found, err
	}
	if findErr != nil && !errors.Is(findErr, registry.ErrNotWatched) {
		return found, findErr
	}
	moved, err := m.ask(ctx, found.Doubts)
	if err != nil {
		return found, err
	}
	if moved {
		return m.lookUp(ctx, path)
	}
	if findErr != nil {
		return found, findErr
	}
	return found, m.remind(found)
}

// prepare returns the place of a folder's node, and whether it has just been made.
func (m *moveTracker) prepare(ctx context.Context, dir string) (place config.Place, created bool, err error) {
	_, err = m.locate(ctx, dir)
	if err != nil {
		return place, false, err
	}
	result, err := m.registry.Prepare(dir)
	err = errors.Join(err, m.report(ctx, result))
	if err == nil {
		err = m.remind(result)
	}
	return config.Place(result.Place), result.Created, err
}

// locate returns the place that a folder's node has or would get.
func (m *moveTracker) locate(ctx context.Context, dir string) (config.Place, error) {
	_, err := m.registry.Locate(dir)
	if err != nil {
		return config.Place{}, err
	}
	_, err = m.find(ctx, dir)
	if err != nil && !errors.Is(err, registry.ErrNotWatched) {
		return config.Place{}, err
	}
	place, err := m.registry.Locate(dir)
	return config.Place(place), err
}

// report says what has been changed, and waits for running nodes to follow their folders.
func (m *moveTracker) report(ctx context.Context, result registry.Result) error {
	var err error
	for _, move := range result.Moves {
		m.say(describeMove(move))
		err = errors.Join(err, host.AwaitMove(ctx, move))
	}
	if result.Unrelated {
		m.say(fmt.Sprintf(`%s is a new folder with none of its node's saves, and keeps that node and its peers; `+
			`if the old one was moved, give it the node with "%s NEW"`,
			result.Folder, words.Command("moved", result.Folder)))
	}
	for _, cause := range result.Unread {
		m.say(fmt.Sprintf("%s gets a new node, but could not be compared with every earlier one: %s",
			result.Folder, explain(cause)))
	}
	return err
}

// ask puts each doubt to the person, if there is one, until they confirm a move.
func (m *moveTracker) ask(ctx context.Context, doubts []registry.Doubt) (moved bool, err error) {
	for _, d := range doubts {
		if !m.asks || m.declined[d] {
			continue
		}
		m.say(d.String())
		yes, err := m.answer(ctx, fmt.Sprintf("Give %s the node of %s, with its peers and history?", d.To, d.From))
		if err != nil {
			return false, err
		}
		if yes {
			return true, m.move(ctx, d.Handle, d.To)
		}
		m.declined[d] = true
	}
	return false, nil
}

// answer returns errInterrupted if the process is asked to stop meanwhile. Some commands have caught Ctrl-C by now.
func (m *moveTracker) answer(ctx context.Context, question string) (yes bool, err error) {
	stopped, stop := untilStopped(ctx)
	defer stop()
	err = m.confirmUntil(stopped, question)
	if errors.Is(err, errDeclined) && !errors.Is(err, errInterrupted) {
		return false, nil
	}
	return err == nil, err
}

// remind deals with the doubts about a folder that is going to be used. It records a person's no, or else says how to
// settle them.
func (m *moveTracker) remind(result registry.Result) error {
	open := slices.DeleteFunc(slices.Clone(result.Doubts), func(d registry.Doubt) bool { return m.declined[d] })
	switch {
	case len(result.Doubts) == 0:
		return nil
	case len(open) == 0:
		return m.registry.Decline(result.Folder)
	}
	text := describeDoubts(open)
	if slices.ContainsFunc(open, func(d registry.Doubt) bool { return d.Lasts() && d.To == result.Folder }) {
		text += fmt.Sprintf(`; until then it has a separate node, which "%s" keeps for good`,
			words.Command("moved", "--no", result.Folder))
	}
	m.say(text)
	return nil
}

func (m *moveTracker) move(ctx context.Context, from, to string) error {
	result, err := m.registry.Move(from, to)
	if err != nil {
		return err
	}
	if len(result.Moves) == 0 {
		m.say(result.Folder + " has that node already")
	}
	return m.report(ctx, result)
}

func (m *moveTracker) say(text string) {
	if !m.said[text] {
		m.said[text] = true
		m.log.line("savescope: %s", text)
	}
}

func describeMove(move registry.Move) string {
	text := fmt.Sprintf("%s was moved to %s, and keeps its node, peers and history", move.From, move.Folder)
	if move.Vacated {
		text += fmt.Sprintf(`; to give them to the folder that is now at the old path, run "%s"`,
			words.Command("moved", move.Folder, move.From))
	}
	if move.Displaced != "" {
		text += "; the node that had the new path is kept in " + move.Displaced
	}
	return text
}

func describeDoubts(doubts []registry.Doubt) string {
	var parts []string
	for _, d := range doubts {
		parts = append(parts, fmt.Sprintf(`%s; to give %s that node, with its peers and history, run "%s"`,
			d, d.To, words.Command("moved", d.Handle, d.To)))
	}
	return strings.Join(parts, "; ")
}

package action

import (
	"fmt"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/planner"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
)

// setSend is a whole save that is ready to go to one tester.
type setSend struct {
	save    inspect.SetSave
	req     api.SendRequest
	changes []inspect.FileChange
	damage  string
}

func (s *setSend) prepare(c Client, source api.Source, to api.PeerStatus) error {
	opener, err := c.reader.Opener()
	if err != nil {
		return err
	}
	if s.save, err = c.reader.SetSave(source); err != nil {
		return err
	}
	if err := c.reader.LoadAll(s.save); err != nil {
		return err
	}
	if s.req, err = planner.SetRequest(s.save, planner.TestersDir(s.save.Dir, opener.Config)); err != nil {
		return err
	}
	s.req.Peer, s.damage = to.ID, opener.Damage(s.save)
	s.changes, _, err = c.reader.SendingSet(s.req)
	return err
}

// sendSetDialog previews a send of one save of a set.
func sendSetDialog(c Client, source api.Source, to api.PeerStatus) (*widget.Dialog, error) {
	var s setSend
	if err := s.prepare(c, source, to); err != nil {
		return nil, err
	}
	tester := pane.PeerName(to)
	body := func(a widget.Area) []widget.Line {
		const text = "It becomes the whole of %s on %s, whose history keeps what it replaces."
		lines := a.Paragraph(themes.Plain, fmt.Sprintf(text, s.req.Slot, tester))
		if s.damage != "" {
			lines = append(lines, a.Paragraph(themes.Warn, "This save is damaged: "+s.damage+".")...)
		}
		return append(lines, setLines(a, s.req.Slot, s.changes)...)
	}
	title := fmt.Sprintf("Send %s to %s?", s.save.Name, tester)
	return confirm(title, "send it", sendTask(c, s.req, tester), body), nil
}

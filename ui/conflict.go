package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/checksum"
	"savescope/engine/inspect"
	"savescope/engine/replica"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

var noConflict = notice{themes.Plain, "this slot has no conflict"}

func (m *model) resolve() tea.Cmd {
	reader, s := m.detail.reader, m.slots.selected()
	if len(s.Rivals) == 0 {
		m.notice = noConflict
		return nil
	}
	return m.prepare("Resolve "+s.Name, func() (*dialog, notice) {
		s, err := reader.Slot(s.Name) // a frozen screen is behind
		switch {
		case err != nil:
			return nil, failure(err)
		case len(s.Rivals) == 0:
			return nil, noConflict
		case len(s.Rivals) > 1:
			return rivalsDialog(reader, s), notice{}
		}
		return conflictDialog(reader, s, s.Rivals[0])
	})
}

// rivalsDialog asks which of several peers' saves to set beside ours.
func rivalsDialog(reader inspect.Reader, s api.SlotStatus) *dialog {
	d := &dialog{title: "Resolve " + s.Name + ": whose save?", stays: true}
	d.menu = func(a area) (rows []line) {
		name := 0
		for _, r := range s.Rivals {
			name = min(max(name, widthOf(r.Origin)), a.width/3)
		}
		for _, r := range s.Rivals {
			l := line{}.cell(themes.Strong, r.Origin, name)
			if r.SHA256.IsZero() {
				l = l.add(themes.Warn, "deleted it")
			} else {
				l = l.number(themes.Plain, words.Size(r.Size), sizeWidth).add(themes.Plain, " saved "+words.Clock(r.Saved))
			}
			rows = append(rows, l.add(themes.Faint, "  "+r.OriginID))
		}
		return rows
	}
	d.body = func(a area) []line {
		return append([]line{nil}, a.say(themes.Faint, "Each of these differs from ours. Compare one, then keep it or ours; the rest remain in history.")...)
	}
	d.choices = []choice{{relabel(keyOpen, "compare with ours"), func(m *model) tea.Cmd {
		rival := s.Rivals[d.cursor]
		return m.prepare("Resolve "+s.Name, func() (*dialog, notice) { return conflictDialog(reader, s, rival) })
	}}}
	return d
}

func conflictDialog(reader inspect.Reader, s api.SlotStatus, rival api.Rival) (*dialog, notice) {
	c, exists, err := reader.Conflict(s, rival)
	if err != nil {
		return nil, failure(err)
	}
	theirs, kept := replica.Theirs, string(replica.Theirs)
	if len(s.Rivals) > 1 { // two may have one name
		theirs, kept = replica.Side(rival.OriginID), "the save from "+rival.Origin
	}
	d := &dialog{title: "Resolve " + s.Name + ": ours → theirs", choices: []choice{
		{keyOurs, settle(string(replica.Ours), api.ResolveRequest{Slot: s.Name, Keep: replica.Ours})},
		{keyTheirs, settle(kept, api.ResolveRequest{Slot: s.Name, Keep: theirs})},
	}}
	text := fmt.Sprintf("Ours is %s, saved %s. Theirs, from %s, is %s, saved %s. Whichever stays goes to every node; the other remains in history.",
		words.Size(s.Size), words.Clock(s.Modified), rival.Origin, words.Size(rival.Size), words.Clock(rival.Saved))
	merge, err := c.Merge(false)
	switch {
	case errors.As(err, new(*checksum.UnverifiedError)):
		text += " They are not merged here, since " + err.Error() + "."
		text += " The command resolve --keep merge --force does it anyway."
	case err != nil:
		text += " They cannot be merged: " + err.Error() + "."
	default:
		for _, note := range merge.Notes() {
			text += " In a merge, " + note + "."
		}
		c = c.Without(merge.Report)
		d.choices = append(d.choices, choice{keyMerge, settle("a merge", merge.Requests...)})
	}
	d.body = func(a area) []line {
		switch {
		case !exists:
			return a.say(themes.Plain, "It was deleted on "+rival.Origin+".")
		case len(c.Fields) == 0:
			return slices.Concat(a.say(themes.Plain, text), []line{nil}, previewLines(a, c.Comparison))
		}
		return slices.Concat(a.say(themes.Plain, text), []line{nil}, threeWays(a, c, strings.TrimPrefix(c.Ancestor.Name, s.Name)))
	}
	return d, notice{}
}

func settle(kept string, requests ...api.ResolveRequest) request {
	return func(m *model) tea.Cmd {
		node := m.Node
		return m.act("resolving", func() (notice, error) {
			outcome, err := resolveAll(m.ctx, node, requests)
			return report(outcome, func(s api.SlotOutcome) string {
				return fmt.Sprintf("%s: kept %s; %s", s.Name, kept, words.SlotState(s))
			}), err
		})
	}
}

// resolveAll returns the outcome for the first slot. Any others are its sidecars.
func resolveAll(ctx context.Context, node control.Node, requests []api.ResolveRequest) (api.Outcome, error) {
	outcome, err := control.Resolve.Call(ctx, node, requests[0])
	for _, req := range requests[1:] {
		if err == nil {
			_, err = control.Resolve.Call(ctx, node, req)
		}
	}
	return outcome, err
}

// threeWays shows each changed field in the ancestor and on both sides.
func threeWays(a area, c inspect.Conflict, ancestor string) []line {
	shown, path := c.Fields[:min(len(c.Fields), previewRows)], len("field")
	for _, f := range shown {
		path = max(path, widthOf(f.Path))
	}
	path = min(path, a.width*2/5)
	width := min((a.text()-path-6)/3, 40)
	lines := []line{gap(3).cell(themes.Strong, "field", path).cell(themes.Strong, "ancestor "+ancestor, width).cell(themes.Strong, "ours", width).add(themes.Strong, "theirs")}
	for _, f := range shown {
		sign, role, columns := "   ", themes.Plain, f.Columns(width)
		if f.Clashes() {
			sign, role = " ! ", themes.Bad
		}
		lines = append(lines, styled(role, sign).cell(role, tail(f.Path, path), path).cell(themes.Faint, columns[0], width).cell(role, columns[1], width).add(role, columns[2]))
	}
	if more := len(c.Fields) - len(shown); more > 0 {
		lines = append(lines, a.say(themes.Faint, fmt.Sprintf("and %d more", more))...)
	}
	return lines
}

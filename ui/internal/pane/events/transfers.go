package events

import (
	"fmt"
	"strings"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/themes"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// transfers draws the progress of each large transfer. If they do not fit, it draws one total for each direction.
func transfers(g *themes.Glyphs, peers []api.PeerStatus, room int) widget.Line {
	const longestName, wideBar, narrowBar = 16, 10, 4
	progress := func(label string, t envelope.Transfer, width int) widget.Line {
		if t.Total <= 0 {
			return nil
		}
		done := max(0, min(t.Done, t.Total))
		filled := widget.Bar(g, float64(done)/float64(t.Total), width)
		rest := strings.Repeat(g.Levels[0], width-widget.WidthOf(filled))
		l := widget.Styled(themes.Plain, "  "+label+" ").Add(themes.Accent, filled).Add(themes.Faint, rest)
		return l.Add(themes.Plain, fmt.Sprintf(" %d%% of %s", 100*done/t.Total, words.Size(t.Total)))
	}
	var each widget.Line
	var out, in envelope.Transfer
	for _, p := range peers {
		name := widget.Tail(p.Name, longestName)
		each = each.Join(progress("→ "+name, p.Sending, wideBar), progress("← "+name, p.Receiving, wideBar))
		out.Done, out.Total = out.Done+p.Sending.Done, out.Total+p.Sending.Total
		in.Done, in.Total = in.Done+p.Receiving.Done, in.Total+p.Receiving.Total
	}
	if each.Width() <= room {
		return each
	}
	return progress("→", out, narrowBar).Join(progress("←", in, narrowBar))
}

package events

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

const fullTime = time.DateTime + ".000"

// eventDialog shows all of an event's fields and, for a diff, where in the file it falls.
func eventDialog(e api.Event) *widget.Dialog {
	entry := words.EntryOf(e)
	title := words.Join(" ", entry.What, entry.Slot, entry.Sequence, strings.TrimSpace(entry.Peer))
	return &widget.Dialog{Title: title, Body: func(a widget.Area) []widget.Line {
		lines := slices.Concat(
			a.Field("time", e.Time.Local().Format(fullTime)),
			a.Field("peer", words.Join(", ", e.Peer, e.PeerID)),
			a.Field("slot", e.Slot),
			a.Field("outcome", entry.Note),
		)
		if e.Wire == nil {
			return lines
		}
		if e.Map != "" {
			lines = append(deltaMap(a, e.Map, e.MapSize), lines...)
		}
		return append(lines, wireFields(a, e.Wire)...)
	}}
}

func wireFields(a widget.Area, w *api.Wire) []widget.Line {
	onLink, payload := humanize.Comma(int64(w.Bytes)), humanize.Comma(int64(w.PayloadBytes))
	size := fmt.Sprintf("%s B on the link, %s B of payload", onLink, payload)
	if w.Size > 0 {
		size += fmt.Sprintf(", for a file of %s B", humanize.Comma(w.Size))
	}
	kind := fmt.Sprintf("%s, on channel %s", w.Type, w.Channel)
	if w.HistoryOnly {
		kind += ", for history only"
	}
	return slices.Concat(
		a.Field("type", kind),
		a.Field("topic", w.Topic),
		a.Field("reason", w.Reason),
		a.Field("sequence", fmt.Sprintf("%d, in epoch %s", w.Sequence, w.Epoch)),
		a.Field("stamped", w.Stamped.Local().Format(fullTime)),
		a.Field("size", size),
		a.Field("encoding", words.Join(", under ", w.Encoding, strings.Join(w.Layers, " › "))),
		a.Field("origin", w.Origin),
		a.Field("vector", w.Vector),
		a.Field("payload", w.PayloadHash.String()),
		a.Field("base", w.BaseHash.String()),
		a.Field("result", w.ResultHash.String()),
	)
}

// deltaMap draws where in a file a delta falls. It merges neighbouring cells if there is no room for all.
func deltaMap(a widget.Area, cells string, size int64) []widget.Line {
	step := 1
	for len(cells)/step > max(a.TextWidth()-widget.LabelWidth-1, 1) {
		step *= 2
	}
	l := widget.Gap(1).Cell(themes.Faint, "delta map", widget.LabelWidth)
	for i := 0; i+step <= len(cells); i += step {
		level := byte(0)
		for _, digit := range []byte(cells[i : i+step]) {
			level = max(level, min(digit-'0', 8))
		}
		role := themes.Accent
		if level == 0 {
			role = themes.Faint
		}
		l = l.Add(role, a.Glyphs.Levels[level])
	}
	scale := widget.Gap(widget.LabelWidth+2).Add(themes.Faint, "0")
	return []widget.Line{l, scale.Spread(widget.Styled(themes.Faint, words.Size(size)), l.Width())}
}

package ui

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/words"
)

const (
	labelWidth = 11 // leaves room for a whole SHA-256 at 80 columns
	fullTime   = time.DateTime + ".000"
)

// field is a labelled value. One with no value is left out.
type field struct{ label, value string }

func fieldLines(a area, fields []field) (lines []line) {
	for _, f := range fields {
		if f.value != "" {
			lines = append(lines, indent(labelled(f.label, labelWidth, themes.Plain, f.value, a.text()))...)
		}
	}
	return lines
}

// eventDialog shows all of an event's fields and, for a diff, where in the file it falls.
func eventDialog(e api.Event) *dialog {
	entry := words.EntryOf(e)
	title := words.Join(" ", entry.What, entry.Slot, entry.Sequence, strings.TrimSpace(entry.Peer))
	return &dialog{title: title, body: func(a area) []line {
		var lines []line
		if e.Wire != nil && e.Map != "" {
			lines = deltaMap(a, e.Map, e.MapSize)
		}
		fields := []field{{"time", e.Time.Local().Format(fullTime)}, {"peer", words.Join(", ", e.Peer, e.PeerID)}, {"slot", e.Slot}, {"outcome", entry.Note}}
		if e.Wire != nil {
			fields = append(fields, wireFields(e.Wire)...)
		}
		return append(lines, fieldLines(a, fields)...)
	}}
}

func wireFields(w *api.Wire) []field {
	size := fmt.Sprintf("%s B on the link, %s B of payload", humanize.Comma(int64(w.Bytes)), humanize.Comma(int64(w.PayloadBytes)))
	if w.Size > 0 {
		size += fmt.Sprintf(", for a file of %s B", humanize.Comma(w.Size))
	}
	kind := fmt.Sprintf("%s, on channel %s", w.Type, w.Channel)
	if w.HistoryOnly {
		kind += ", for history only"
	}
	return []field{
		{"type", kind}, {"topic", w.Topic}, {"reason", w.Reason}, {"sequence", fmt.Sprintf("%d, in epoch %s", w.Sequence, w.Epoch)},
		{"stamped", w.Stamped.Local().Format(fullTime)}, {"size", size}, {"encoding", words.Join(", under ", w.Encoding, strings.Join(w.Layers, " › "))}, {"origin", w.Origin}, {"vector", w.Vector},
		{"payload", w.PayloadHash.String()}, {"base", w.BaseHash.String()}, {"result", w.ResultHash.String()},
	}
}

// deltaMap merges neighbouring cells where there is no room for all.
func deltaMap(a area, cells string, size int64) []line {
	step := 1
	for len(cells)/step > max(a.text()-labelWidth-1, 1) {
		step *= 2
	}
	l := gap(1).cell(themes.Faint, "delta map", labelWidth)
	for i := 0; i+step <= len(cells); i += step {
		level := byte(0)
		for _, digit := range []byte(cells[i : i+step]) {
			level = max(level, min(digit-'0', 8))
		}
		role := themes.Accent
		if level == 0 {
			role = themes.Faint
		}
		l = l.add(role, a.glyphs.Levels[level])
	}
	return []line{l, gap(labelWidth+2).add(themes.Faint, "0").spread(styled(themes.Faint, words.Size(size)), l.width())}
}

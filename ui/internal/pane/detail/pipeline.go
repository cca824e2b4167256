package detail

import (
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// pipelineTab draws the stages of the slot's latest save as a waterfall: the game's, if it reports them,
// and the node's.
type pipelineTab struct {
	*subject
	widget.Page
	game pane.GameReport
}

func (t *pipelineTab) Arrange(a widget.Area) { t.SetLines(a, t.body(a)) }

func (t *pipelineTab) update(msg tea.Msg) {
	if report, ok := msg.(pane.GameReport); ok {
		t.game = report
	}
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func millis(d time.Duration) string { return words.Millis(ms(d)) }

func (t *pipelineTab) body(a widget.Area) []widget.Line {
	lines := t.frames(a)
	for _, m := range t.game.Pipelines {
		if m.Slot != t.slot.Name || m.Slot == "" {
			continue
		}
		var stages []api.Stage
		for _, s := range m.Stages {
			stages = append(stages, api.Stage{Name: s.Name, StartMS: ms(s.Start), TookMS: ms(s.Took), Bytes: s.Bytes})
		}
		note := fmt.Sprintf("%s in the frame, then %s on a worker", millis(m.Gather), millis(m.Worker))
		lines = append(lines, waterfall(a, "game saves", note, stages)...)
		if m.Slices > 0 {
			count := words.Count(m.Slices, "slice")
			note := fmt.Sprintf("read in %s; %s, the longest %s", millis(m.Read), count, millis(m.LongestSlice))
			lines = append(lines, waterfall(a, "game loads", note, nil)...)
		}
	}
	if t.standIn != nil {
		return a.Paragraph(themes.Faint, fmt.Sprintf("This is a %s with no node, so no save is timed.", t.standIn.Kind))
	}
	if len(t.slot.Stages) == 0 {
		const text = "The stages of this slot's next save show here: read, unwrap, hash, delta, send, Ack."
		return append(lines, a.Paragraph(themes.Faint, text)...)
	}
	return append(lines, waterfall(a, "this node", words.Millis(length(t.slot.Stages))+" in all", t.slot.Stages)...)
}

// frames draws each recent frame against the budget, and the longest frames against each other.
func (t *pipelineTab) frames(a widget.Area) []widget.Line {
	g := t.game
	if len(g.Frames) == 0 || g.Budget <= 0 {
		return nil
	}
	note := " budget " + millis(g.Budget)
	chart := widget.Gap(1).Cell(themes.Strong, "frames", widget.LabelWidth+1)
	for _, frame := range g.Frames[max(0, len(g.Frames)-max(0, a.Width-chart.Width()-len(note)-1)):] {
		role := themes.Accent
		if frame > g.Budget {
			role = themes.Bad
		}
		chart = append(chart, widget.Styled(role, a.Glyphs.Levels[min(1+7*frame/g.Budget, 8)])...)
	}
	lines := []widget.Line{chart.Add(themes.Faint, note)}
	longest, width := max(g.Saving, g.Loading, g.Blocking, g.Budget), barWidth(a)
	for _, f := range []struct {
		name string
		took time.Duration
	}{{"  saving", g.Saving}, {"  loading", g.Loading}, {"  blocking", g.Blocking}} {
		role, verdict := themes.Good, "worst"
		if f.took > g.Budget {
			role, verdict = themes.Bad, "a hitch"
		}
		if f.took > 0 {
			bar := widget.Bar(a.Glyphs, float64(f.took)/float64(longest), width)
			l := widget.Gap(1).Cell(themes.Plain, f.name, widget.LabelWidth+1).Cell(role, bar, width)
			lines = append(lines, l.Number(role, millis(f.took), timeWidth-1).Add(themes.Faint, verdict))
		}
	}
	return lines
}

const timeWidth = 8

func barWidth(a widget.Area) int {
	return max(a.TextWidth()-widget.LabelWidth-timeWidth-pane.SizeWidth-5, 1)
}

func length(stages []api.Stage) (total float64) {
	for _, s := range stages {
		total = max(total, s.StartMS+s.TookMS)
	}
	return total
}

func waterfall(a widget.Area, title, note string, stages []api.Stage) []widget.Line {
	lines := []widget.Line{widget.Gap(1).Cell(themes.Strong, title, widget.LabelWidth+1).Add(themes.Faint, note)}
	total, width := max(length(stages), 0.001), barWidth(a)
	for _, s := range stages {
		start := min(int(s.StartMS/total*float64(width)), width-1)
		took := min(max(s.TookMS/total, 0.001), float64(width-start)/float64(width))
		l := widget.Gap(3).Cell(themes.Plain, s.Name, widget.LabelWidth-1).Join(widget.Gap(start))
		l = l.Cell(themes.Accent, widget.Bar(a.Glyphs, took, width), width-start)
		l = l.Number(themes.Plain, words.Millis(s.TookMS), timeWidth-1)
		if s.Bytes > 0 {
			l = l.Number(themes.Faint, words.Size(s.Bytes), pane.SizeWidth)
		}
		lines = append(lines, l)
	}
	return lines
}

package ui

import (
	"fmt"
	"time"

	"savescope/engine/api"
	"savescope/engine/pipeline"
	"savescope/themes"
	"savescope/ui/internal/words"
)

// GameReport is what a game in this process has measured of itself.
type GameReport struct {
	Pipelines []pipeline.Metrics
	Frames    []time.Duration // the work of each recent frame
	Budget    time.Duration   // for one
	// The longest frame with a save in it, the longest with a load, and the one that waited for its save.
	Saving, Loading, Blocking time.Duration
}

// pipelineTab is the stages of the slot's latest save, as a waterfall: the game's, if it reports them, and the node's.
type pipelineTab struct {
	*subject
	page
	game GameReport
}

func (t *pipelineTab) arrange(a area) { t.set(a, t.body(a)) }

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (t *pipelineTab) body(a area) []line {
	lines := t.frames(a)
	for _, m := range t.game.Pipelines {
		if m.Slot != t.slot.Name || m.Slot == "" {
			continue
		}
		var stages []api.Stage
		for _, s := range m.Stages {
			stages = append(stages, api.Stage{Name: s.Name, StartMS: ms(s.Start), TookMS: ms(s.Took), Bytes: s.Bytes})
		}
		note := fmt.Sprintf("%s in the frame, then %s on a worker", words.Millis(ms(m.Gather)), words.Millis(ms(m.Worker)))
		lines = append(lines, waterfall(a, "game saves", note, stages)...)
		if m.Slices > 0 {
			note := fmt.Sprintf("read in %s; %s, the longest %s", words.Millis(ms(m.Read)), words.Count(m.Slices, "slice"), words.Millis(ms(m.LongestSlice)))
			lines = append(lines, waterfall(a, "game loads", note, nil)...)
		}
	}
	if len(t.slot.Stages) == 0 {
		return append(lines, a.say(themes.Faint, "The stages of this slot's next save show here: read, unwrap, hash, delta, send, Ack.")...)
	}
	return append(lines, waterfall(a, "this node", words.Millis(length(t.slot.Stages))+" in all", t.slot.Stages)...)
}

// frames shows each against the frame's budget, and the longest ones against each other.
func (t *pipelineTab) frames(a area) []line {
	g := t.game
	if len(g.Frames) == 0 || g.Budget <= 0 {
		return nil
	}
	note := " budget " + words.Millis(ms(g.Budget))
	chart := gap(1).cell(themes.Strong, "frames", labelWidth+1)
	for _, frame := range g.Frames[max(0, len(g.Frames)-max(0, a.width-chart.width()-len(note)-1)):] {
		role := themes.Accent
		if frame > g.Budget {
			role = themes.Bad
		}
		chart = append(chart, styled(role, a.glyphs.Levels[min(1+7*frame/g.Budget, 8)])...)
	}
	lines := []line{chart.add(themes.Faint, note)}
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
			lines = append(lines, gap(1).cell(themes.Plain, f.name, labelWidth+1).cell(role, bar(a.glyphs, float64(f.took)/float64(longest), width), width).
				number(role, words.Millis(ms(f.took)), timeWidth-1).add(themes.Faint, verdict))
		}
	}
	return lines
}

const timeWidth = 8

func barWidth(a area) int { return max(a.text()-labelWidth-timeWidth-sizeWidth-5, 1) }

func length(stages []api.Stage) (total float64) {
	for _, s := range stages {
		total = max(total, s.StartMS+s.TookMS)
	}
	return total
}

func waterfall(a area, title, note string, stages []api.Stage) []line {
	lines := []line{gap(1).cell(themes.Strong, title, labelWidth+1).add(themes.Faint, note)}
	total, width := max(length(stages), 0.001), barWidth(a)
	for _, s := range stages {
		start := min(int(s.StartMS/total*float64(width)), width-1)
		took := min(max(s.TookMS/total, 0.001), float64(width-start)/float64(width))
		l := gap(3).cell(themes.Plain, s.Name, labelWidth-1).join(gap(start)).cell(themes.Accent, bar(a.glyphs, took, width), width-start)
		if l = l.number(themes.Plain, words.Millis(s.TookMS), timeWidth-1); s.Bytes > 0 {
			l = l.number(themes.Faint, words.Size(s.Bytes), sizeWidth)
		}
		lines = append(lines, l)
	}
	return lines
}

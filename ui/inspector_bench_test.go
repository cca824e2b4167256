package ui

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/config"
	"savescope/ui/internal/host"
)

// bigSave has about this many megabytes of objects, one in a hundred of which has this hp.
func bigSave(mb, hp int) string {
	var out strings.Builder
	for i := range mb * 6800 {
		own, x := 100, float64(i)*0.37
		if i%100 == 0 {
			own = hp
		}
		fmt.Fprintf(&out, `,{"guid":"%032x","position":{"x":%.3f,"y":%.3f,"z":%.3f},`, i, x, x/2, x/3)
		fmt.Fprintf(&out, `"rotation":{"x":0,"y":0.7071,"z":0,"w":0.7071},"hp":%d}`, own)
	}
	return `{"objects":[` + out.String()[1:] + `]}`
}

// openedModel returns a model at 120x40 that has opened the last of some saves of a real node. Nothing else drives it.
func openedModel(b *testing.B, saves ...string) *model {
	place, err := config.Home(b.TempDir()).Prepare(b.TempDir())
	check(b, err)
	h, err := host.At(place)
	check(b, err)
	node, err := h.Start()
	check(b, err)
	b.Cleanup(func() { check(b, node.Close()) })
	m := newModel(b.Context(), Options{Node: node})
	msgs, staged := make(chan tea.Msg, 64), filepath.Join(b.TempDir(), "save")
	run := func(cmds ...tea.Cmd) {
		for _, cmd := range cmds {
			if cmd != nil {
				go func() { msgs <- cmd() }()
			}
		}
	}
	run(m.Init(), func() tea.Msg { return tea.WindowSizeMsg{Width: 120, Height: 40} })
	for i, save := range saves {
		check(b, os.WriteFile(staged, []byte(save), 0o600))
		check(b, os.Rename(staged, filepath.Join(h.Folder, "slot.sav")))
		for !strings.Contains(m.View(), fmt.Sprintf("slot.sav@%d ", i+1)) {
			select {
			case msg := <-msgs:
				batch, _ := msg.(tea.BatchMsg)
				_, cmd := m.Update(msg)
				run(append(batch, cmd)...)
			case <-time.After(waitLimit):
				b.Fatalf("the save never opened:\n%s", m.View())
			}
		}
	}
	m.Update(keyOf("2"))
	return m
}

// position returns the row of the detail pane's cursor, counted from 1, and the number of rows.
func position(b *testing.B, m *model) (row, rows int) {
	b.Helper()
	_, err := fmt.Sscanf(m.detail.Position(), "%d of %d", &row, &rows)
	check(b, err)
	return row, rows
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// frames presses some keys by turns, and draws after each.
func frames(m *model, keys ...string) func(*testing.B) {
	return func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			m.Update(keyOf(keys[i%len(keys)]))
			m.View()
		}
		b.ReportMetric(ms(b.Elapsed())/float64(b.N), "ms/frame")
	}
}

func BenchmarkSaveFrame(b *testing.B) {
	for _, mb := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dMB", mb), func(b *testing.B) {
			m := openedModel(b, bigSave(mb, 100), bigSave(mb, 37))
			b.Run("Changes", frames(m, "j"))
			m.detail.ShowTab("Tree", "")
			m.refresh()
			m.Update(keyOf("enter"))
			if _, rows := position(b, m); rows < mb*6800 {
				b.Fatalf("the list is not unfolded:\n%s", m.View())
			}
			b.Run("Tree", frames(m, "j"))
			b.Run("Tree folding", frames(m, "enter"))
			b.Run("Tree next change", frames(m, "d"))
			m.detail.ShowTab("Hex", "")
			b.Run("Hex", frames(m, "d"))
		})
	}
}

func BenchmarkDeepAndWideTreeFrame(b *testing.B) {
	save := func(last string) string {
		list := "[" + strings.Repeat("0,", 2<<20) + last + "]"
		return strings.Repeat(`{"`+strings.Repeat("k", 1000)+`":`, 500) + list + strings.Repeat("}", 500)
	}
	m := openedModel(b, save("1"), save("2"))
	m.Update(keyOf("enter"))
	if row, _ := position(b, m); row <= 2<<20 {
		b.Fatalf("the change is not on show:\n%s", m.View())
	}
	frames(m, "k")(b)
}

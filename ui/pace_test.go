package ui

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// counter redraws a large frame at each message.
type counter int

func (c counter) Init() tea.Cmd { return nil }

func (c counter) Update(tea.Msg) (tea.Model, tea.Cmd) { return c + 1, nil }

func (c counter) View() string { return strings.Repeat(fmt.Sprintf("%100d\n", c), 40) }

func TestPaceBoundsOutputAndEndsOnTheLatestFrame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, written := &paced{Model: counter(0)}, 0
		var wake tea.Cmd
		const seconds = 10
		for range 100 * seconds {
			time.Sleep(10 * time.Millisecond)
			before := p.View()
			if _, cmd := p.Update(nil); cmd != nil {
				wake = cmd
			}
			written += redrawBytes(before, p.View())
		}
		if rate := written / seconds; rate > 20_000 || rate < 10_000 {
			t.Errorf("it wrote %d B/s", rate)
		}
		p.Update(nil)
		if p.View() == p.Model.View() {
			t.Fatal("no frame is being held")
		}
		time.Sleep(time.Second)
		p.Update(wake())
		if p.View() != p.Model.View() {
			t.Error("the last frame never came")
		}
		for range 10 {
			p.Update(nil)
		}
		p.Update(keyOf("j"))
		if p.View() != p.Model.View() {
			t.Error("a key's answer was held back")
		}
	})
}

func TestAnIdleFrameDoesNotChange(t *testing.T) {
	t.Parallel()
	_, _, s := playing(t)
	s.press("2").see(`● deck`, `Ack`).output()
	m := s.model
	synctest.Test(t, func(t *testing.T) {
		for range m.detail.TabNames() {
			m.detail.TurnTabs(1)
			m.arrange()
			before := m.View()
			time.Sleep(10 * time.Minute)
			m.arrange()
			if m.View() != before {
				t.Errorf("time alone changed\n%s\nto\n%s", before, m.View())
			}
		}
	})
}

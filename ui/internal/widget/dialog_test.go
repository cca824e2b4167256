package widget

import (
	"slices"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/themes"
)

func runes(text string) tea.KeyMsg { return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text)} }

func TestAQuestionDefaultsToNoAndClosesOnAnAnswer(t *testing.T) {
	type confirmed struct{}
	d := &Dialog{}
	d.Offer(Bind("y", "yes", "y"), func() tea.Msg { return confirmed{} })
	if result, done := d.Press(runes("j")); result != nil || done {
		t.Errorf("a key that scrolls gave %v, %v", result, done)
	}
	result, done := d.Press(tea.KeyMsg{Type: tea.KeyEnter})
	if result != Notify(themes.Plain, "nothing was changed") || !done {
		t.Errorf("Enter gave %v, %v", result, done)
	}
	for _, staysOpen := range []bool{false, true} {
		d.StaysOpen = staysOpen
		if result, done := d.Press(runes("y")); result != (confirmed{}) || done == staysOpen {
			t.Errorf("with StaysOpen %v, y gave %v, %v", staysOpen, result, done)
		}
	}
}

func TestAPromptReportsItsTextAndClearsItOnEsc(t *testing.T) {
	var typed []string
	p := NewPrompt("name", "a", func(text string) tea.Msg { return text })
	p.Typed = func(text string) { typed = append(typed, text) }
	p.Press(runes("b"))
	if result, done := p.Press(tea.KeyMsg{Type: tea.KeyEnter}); result != "ab" || !done {
		t.Errorf("Enter gave %v, %v", result, done)
	}
	result, done := p.Press(tea.KeyMsg{Type: tea.KeyEsc})
	if result != nil || !done || !slices.Equal(typed, []string{"ab", ""}) {
		t.Errorf("Esc gave %v, %v, after %q", result, done, typed)
	}
}

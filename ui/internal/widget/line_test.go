package widget

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"savescope/themes"
)

func TestTailKeepsTheEndWithinItsWidth(t *testing.T) {
	for _, text := range []string{"一二三四五六七八.json", "🎮🎮🎮🎮🎮🎮a.json", "a-plain-long-name.json"} {
		for width := 6; width < 24; width++ {
			if got := Tail(text, width); WidthOf(got) > width || !strings.HasSuffix(got, ".json") {
				t.Errorf("tail(%q, %d) = %q", text, width, got)
			}
		}
	}
}

func TestEmojiAreAsWideToEveryTerminal(t *testing.T) {
	for text, want := range map[string]string{
		"👨\u200d👩\u200d👧": "👨👩👧", "❤\ufe0f\u200d🔥": "❤🔥", "👍🏽 ok": "👍 ok", "1\ufe0f": "1", "勇者🎮": "勇者🎮",
	} {
		if got := Styled(themes.Plain, text)[0].Text; got != want || WidthOf(text) != ansi.StringWidthWc(got) {
			t.Errorf("%+q is drawn as %+q, %d wide", text, got, WidthOf(text))
		}
	}
	if word := "ශ්\u200dරී"; Printable(word) != word {
		t.Errorf("a script's own joiner is lost: %+q", Printable(word))
	}
}

func TestADialogOverWideCharactersKeepsTheColumns(t *testing.T) {
	l, p := Styled(themes.Plain, "一二").Add(themes.Strong, "三四"), &Painter{}
	for column, want := range []string{"ab二三四", " ab 三四", "一ab三四", "一 ab 四"} {
		if got := p.Paint([]Line{l.Overlay(Styled(themes.Plain, "ab"), column)}); got != want {
			t.Errorf("at %d: got %q, want %q", column, got, want)
		}
	}
}

// Tests have no terminal, so they paint as NO_COLOR does.
func TestWithoutColourEmphasisStays(t *testing.T) {
	l := Styled(themes.Bad, "bad").Add(themes.Text, "text").Add(themes.Faint, "faint")
	l = l.Join(Styled(themes.Good, "on").Highlighted())
	got := NewPainter(themes.Dark()).Paint([]Line{l})
	if want := "\x1b[1mbad\x1b[mtext\x1b[2mfaint\x1b[m\x1b[7mon\x1b[m"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

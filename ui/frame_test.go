package ui

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"savescope/engine/api"
	"savescope/themes"
)

// styling is the only kind of escape that a frame may hold.
var styling = regexp.MustCompile("\x1b\\[[0-9;]*m")

// misfit says how a frame fails to suit its terminal, or returns "".
func misfit(m *model) string {
	rows := strings.Split(ansi.Strip(m.View()), "\n")
	if len(rows) > m.height || !m.cramped() && len(rows) < m.height {
		return fmt.Sprintf("it has %d rows", len(rows))
	}
	for i, row := range rows {
		boxed := strings.IndexAny(row, "╭│╰") == 0
		if width := ansi.StringWidth(row); width > m.width || boxed && width < m.width {
			return fmt.Sprintf("row %d is %d wide", i, width)
		}
	}
	if !m.cramped() && m.areas[m.focus].height < 1 {
		return "the focused pane is hidden"
	}
	return ""
}

// sweep draws the screen as it stands at both ends of the range, and either side of each change of layout.
func (s *screen) sweep(state string) {
	s.t.Helper()
	sizes := [][2]int{
		{1, 1}, {2, 3}, {1, 70}, {250, 1}, {20, 5}, {minWidth - 1, 24}, {80, minHeight - 1}, {minWidth, minHeight}, {minWidth + 1, minHeight + 1},
		{minWidth, captionHeight - 1}, {minWidth, captionHeight}, {minWidth, 70}, {wideWidth - 1, 21}, {wideWidth, minHeight}, {120, 40}, {250, 70}, {80, 24},
	}
	s.inside(func(m *model) {
		for _, size := range sizes {
			m.width, m.height = size[0], size[1]
			m.arrange()
			if fault := misfit(m); fault != "" {
				s.t.Errorf("%s at %dx%d: %s:\n%s", state, m.width, m.height, fault, m.View())
				return
			}
		}
	})
	s.send() // so that view is of the size that the sweep ended on
}

func TestEveryFrameFitsItsTerminal(t *testing.T) {
	t.Parallel()
	name := "0" + strings.Repeat("セーブ🎮-", 12) + ".sav"
	save := func(hp int) string {
		return strings.Replace(game(hp), `"Ada"`, fmt.Sprintf(`"%s%d"`, strings.Repeat("勇者 a-b ", 40), hp), 1)
	}
	studio, deck := conflicting(t)
	captions := make(chan Caption, 1)
	captions <- Caption{Text: strings.Repeat("A long story. ", 30)}
	close(captions)
	opts := studio.attach()
	opts.Captions = captions
	s := show(t, opts).see(`slot.sav conflict`, `A long story`)
	s.press("c").see(`keep ours`).sweep("the conflict dialog")
	studio.save(name, save(100))
	s.press("esc").see(`\.sav synced`).press("g")
	deck.save(name, save(37))
	s.see(`2 changes`, `└ .bak`)

	for _, step := range [][2]string{
		{"1", `1 Slots`}, {"z", `!3 Envelopes`}, {"2", `!1 Slots`}, {"3", `3 Envelopes`}, {"z", `1 Slots`},
		{"/diff", `▌.*Diff`}, {"enter", `enter details`}, {"enter", `delta map`}, {"esc", `!delta map`},
		{"2", `\[Changes\]`}, {"]d", `▌~ name`}, {"enter", `Field`}, {"esc", `!Field`}, {"]", `@1 `}, {"]", `Press t`}, {"[[t", `2 versions`}, {"]", `last Nack`},
		{"]", `00000000`}, {"]", `this node`},
		{"?", `Keys`}, {"esc", `!Keys`}, {"b", `y restore`}, {"n", `nothing was changed`}, {"s", `sent in full`},
		{"1/" + strings.Repeat("語", 150), `No slot matches`}, {"esc", `└ .bak`}, {"space", `frozen`}, {"space", `!frozen`},
	} {
		s.press(step[0]).see(step[1]).sweep("after " + step[0])
	}
	studio.stop()
	s.see(`has stopped`)
	for _, pane := range []string{"1", "2", "3"} {
		s.press(pane).send(notice{themes.Bad, strings.Repeat("a long outcome ", 40)}.request()).sweep("with all that can crowd pane " + pane)
	}
}

func TestEmptyScreenFitsEverySmallTerminal(t *testing.T) {
	t.Parallel()
	m := newModel(t.Context(), Options{})
	for width := 1; width <= minWidth+1; width++ {
		for height := 1; height <= 24; height++ {
			m.Update(tea.WindowSizeMsg{Width: width, Height: height})
			if fault := misfit(m); fault != "" {
				t.Fatalf("at %dx%d %s:\n%s", width, height, fault, m.View())
			}
		}
	}
}

func TestHelpListsEveryKeyWithoutScrolling(t *testing.T) {
	t.Parallel()
	captions := make(chan Caption) // a story takes rows from the help
	close(captions)
	s := show(t, Options{Node: newMachine(t).start("mode=collect").node, Captions: captions}).see(`No testers`).press("?").see(`Keys`)
	frame := s.view()
	if strings.Count(frame, "╯") != 1 {
		t.Errorf("a pane's border shows beside the help:\n%s", frame)
	}
	help := frame[strings.Index(frame, "Keys"):]
	if help = help[:strings.Index(help, "╯")]; strings.Contains(help, "…") || strings.Contains(help, "more ↓") {
		t.Errorf("the help is cut:\n%s", frame)
	}

	// The keys are read from their source, so that one left out of keyGroups is noticed.
	file, err := parser.ParseFile(token.NewFileSet(), "keys.go", nil, 0)
	check(t, err)
	bound, grouped := 0, 0
	for node := range ast.Preorder(file.Decls[2]) { // not a dialog's answers, which its footer lists
		if call, ok := node.(*ast.CallExpr); ok && fmt.Sprint(call.Fun) == "bind" {
			bound++
		}
	}
	for _, group := range keyGroups {
		for _, b := range slices.Concat(group.rows...) {
			word, _, _ := strings.Cut(b.Help().Desc, " ")
			if grouped++; shows(help, ` `+regexp.QuoteMeta(b.Help().Key)+`,? .*`+word) == strings.HasSuffix(b.Help().Desc, "folder") { // there is only one
				t.Errorf("the help is wrong about %v:\n%s", b.Help(), frame)
			}
		}
	}
	if bound != grouped {
		t.Errorf("%d keys are bound, and the help has %d", bound, grouped)
	}
}

func TestFooterOffersEachKeyOnce(t *testing.T) {
	t.Parallel()
	frame := newMachine(t).start().screen().resize(250, 24).press("2]").see(`/ search`).view()
	if strings.Count(frame, "next tab") != 1 || strings.Contains(frame, "/ filter") {
		t.Errorf("a key is offered twice:\n%s", frame)
	}
}

func TestTailKeepsTheEndWithinItsWidth(t *testing.T) {
	for _, text := range []string{"一二三四五六七八.json", "🎮🎮🎮🎮🎮🎮a.json", "a-plain-long-name.json"} {
		for width := 6; width < 24; width++ {
			if got := tail(text, width); widthOf(got) > width || !strings.HasSuffix(got, ".json") {
				t.Errorf("tail(%q, %d) = %q", text, width, got)
			}
		}
	}
}

func TestSparklineLeavesOutTheFirstVersion(t *testing.T) {
	glyphs := themes.Default().Glyphs
	for want, s := range map[string]api.SlotStatus{
		"":    {Versions: 1, Changes: []int64{90000}},
		"▄▇":  {Versions: 3, Changes: []int64{90000, 100, 200}},
		"▇▁▁": {Versions: 20, Changes: []int64{90000, 100, 200}},
	} {
		if got := sparkline(&glyphs, recentDeltas(&s, sparkWidth)); got != want {
			t.Errorf("%d versions, with deltas %v: got %q, want %q", s.Versions, s.Changes, got, want)
		}
	}
}

func TestEmojiAreAsWideToEveryTerminal(t *testing.T) {
	for text, want := range map[string]string{
		"👨\u200d👩\u200d👧": "👨👩👧", "❤\ufe0f\u200d🔥": "❤🔥", "👍🏽 ok": "👍 ok", "1\ufe0f": "1", "勇者🎮": "勇者🎮",
	} {
		if got := styled(themes.Plain, text)[0].text; got != want || widthOf(text) != ansi.StringWidthWc(got) {
			t.Errorf("%+q is drawn as %+q, %d wide", text, got, widthOf(text))
		}
	}
	if word := "ශ්\u200dරී"; plain(word) != word {
		t.Errorf("a script's own joiner is lost: %+q", plain(word))
	}
}

func TestADialogOverWideCharactersKeepsTheColumns(t *testing.T) {
	l, p := styled(themes.Plain, "一二").add(themes.Strong, "三四"), &painter{}
	for column, want := range []string{"ab二三四", " ab 三四", "一ab三四", "一 ab 四"} {
		if got := p.paint([]line{l.under(styled(themes.Plain, "ab"), column)}); got != want {
			t.Errorf("at %d: got %q, want %q", column, got, want)
		}
	}
}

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

	"savescope/themes"
	"savescope/ui/internal/pane/bars"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// styling is the only kind of escape that a frame may hold.
var styling = regexp.MustCompile("\x1b\\[[0-9;]*m")

// misfit says how a frame fails to suit its terminal, or returns "".
func misfit(m *model) string {
	rows := strings.Split(ansi.Strip(m.View()), "\n")
	if len(rows) > m.layout.height || !m.layout.tooSmall() && len(rows) < m.layout.height {
		return fmt.Sprintf("it has %d rows", len(rows))
	}
	for i, row := range rows {
		boxed := strings.IndexAny(row, "╭│╰") == 0
		if width := ansi.StringWidth(row); width > m.layout.width || boxed && width < m.layout.width {
			return fmt.Sprintf("row %d is %d wide", i, width)
		}
	}
	if !m.layout.tooSmall() && m.layout.areas[m.layout.panes[m.layout.focus].region].Height < 1 {
		return "the focused pane is hidden"
	}
	return ""
}

// trySizes draws the screen at the smallest and largest sizes, and on either side of each change of layout.
func (s *screen) trySizes(state string) {
	s.t.Helper()
	const narrow, low, wide, caption = widget.MinWidth, widget.MinHeight, widget.WideWidth, bars.MinCaptionHeight
	sizes := [][2]int{
		{1, 1}, {2, 3}, {1, 70}, {250, 1}, {20, 5}, {narrow - 1, 24}, {80, low - 1},
		{narrow, low}, {narrow + 1, low + 1}, {narrow, caption - 1}, {narrow, caption}, {narrow, 70},
		{wide - 1, 21}, {wide, low}, {120, 40}, {250, 70}, {80, 24},
	}
	s.inside(func(m *model) {
		for _, size := range sizes {
			m.layout.width, m.layout.height = size[0], size[1]
			m.arrange()
			if fault := misfit(m); fault != "" {
				s.t.Errorf("%s at %dx%d: %s:\n%s", state, m.layout.width, m.layout.height, fault, m.View())
				return
			}
		}
	})
	s.send() // This draws once more, so that view has the last size.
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
	s.press("c").see(`keep ours`).trySizes("the conflict dialog")
	studio.save(name, save(100))
	s.press("esc").see(`\.sav synced`).press("g")
	deck.save(name, save(37))
	s.see(`2 changes`, `└ .bak`)

	for _, step := range [][2]string{
		{"1", `1 Slots`}, {"z", `!3 Envelopes`}, {"2", `!1 Slots`}, {"3", `3 Envelopes`}, {"z", `1 Slots`},
		{"/diff", `▌.*Diff`}, {"enter", `enter details`}, {"enter", `delta map`}, {"esc", `!delta map`},
		{"2", `\[Changes\]`}, {"]d", `▌~ name`}, {"enter", `Field`}, {"esc", `!Field`},
		{"]", `@1 `}, {"]", `Press t`}, {"[[t", `2 versions`}, {"]", `last Nack`},
		{"]", `00000000`}, {"]", `this node`},
		{"?", `Keys`}, {"esc", `!Keys`}, {"b", `y restore`}, {"n", `nothing was changed`}, {"s", `sent in full`},
		{"1/" + strings.Repeat("語", 150), `No slot matches`}, {"esc", `└ .bak`},
		{"space", `frozen`}, {"space", `!frozen`},
	} {
		s.press(step[0]).see(step[1]).trySizes("after " + step[0])
	}
	studio.stop()
	s.see(`has stopped`)
	notice := widget.Notify(themes.Bad, strings.Repeat("a long outcome ", 40))
	for _, number := range []string{"1", "2", "3"} {
		s.press(number).send(notice).trySizes("with all that can crowd pane " + number)
	}
}

func TestEmptyScreenFitsEverySmallTerminal(t *testing.T) {
	t.Parallel()
	m := newModel(t.Context(), Options{})
	for width := 1; width <= widget.MinWidth+1; width++ {
		for height := 1; height <= 24; height++ {
			m.Update(tea.WindowSizeMsg{Width: width, Height: height})
			if fault := misfit(m); fault != "" {
				t.Fatalf("at %dx%d %s:\n%s", width, height, fault, m.View())
			}
		}
	}
}

// boundKeys counts the bindings in the first declaration of a file. The later ones are answers to a dialog,
// which its footer lists.
func boundKeys(t *testing.T, path string) (count int) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	check(t, err)
	const afterImports = 1
	for _, spec := range file.Decls[afterImports].(*ast.GenDecl).Specs {
		count += len(spec.(*ast.ValueSpec).Names)
	}
	return count
}

func TestHelpListsEveryKeyWithoutScrolling(t *testing.T) {
	t.Parallel()
	captions := make(chan Caption) // a story takes rows from the help
	close(captions)
	s := show(t, Options{Node: newMachine(t).start("mode=collect").node, Captions: captions}).see(`No testers`)
	s.press("?").see(`Keys`)
	frame := s.view()
	if strings.Count(frame, "╯") != 1 {
		t.Errorf("a pane's border shows beside the help:\n%s", frame)
	}
	help := frame[strings.Index(frame, "Keys"):]
	if help = help[:strings.Index(help, "╯")]; strings.Contains(help, "…") || strings.Contains(help, "more ↓") {
		t.Errorf("the help is cut:\n%s", frame)
	}

	// The keys are read from their source, so that one left out of keys.Groups is noticed.
	bound, grouped := boundKeys(t, "internal/widget/keys.go")+boundKeys(t, "internal/pane/keys/keys.go"), 0
	for _, group := range keys.Groups {
		for _, b := range slices.Concat(group.Rows...) {
			word, _, _ := strings.Cut(b.Help().Desc, " ")
			grouped++
			listed := shows(help, ` `+regexp.QuoteMeta(b.Help().Key)+`,? .*`+word)
			if listed == strings.HasSuffix(b.Help().Desc, "folder") { // This screen has only one folder.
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

package ui

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/teatest"

	"savescope/engine/config"
	"savescope/themes"
	"savescope/ui/internal/discover"
	"savescope/ui/internal/pane/picker"
	"savescope/ui/internal/widget"
)

// awaitOutput waits until the terminal has been sent something that matches, since the last wait.
func awaitOutput(t *testing.T, program *teatest.TestModel, pattern string) {
	t.Helper()
	matches := func(out []byte) bool { return shows(ansi.Strip(string(out)), pattern) }
	teatest.WaitFor(t, program.Output(), matches, teatest.WithDuration(waitLimit))
}

func TestPickerOffersRunningThenRecentThenFound(t *testing.T) {
	t.Parallel()
	running := newMachine(t).start()
	home := config.Home(filepath.Dir(filepath.Dir(running.State)))
	recent, err := home.Prepare(t.TempDir())
	check(t, err)
	gone, err := home.Prepare(t.TempDir())
	check(t, err)
	check(t, os.Remove(gone.Folder))
	found, err := home.Locate(t.TempDir())
	check(t, err)
	p := picker.New(home, themes.Default(), func() []discover.Folder {
		return []discover.Folder{
			{Path: recent.Folder, Game: "Twice", Engine: "Unity"},
			{Path: found.Folder, Game: strings.Repeat("勇者🎮", 20), Engine: "Godot", Saved: time.Now()},
		}
	})
	program := teatest.NewTestModel(t, p, teatest.WithInitialTermSize(widget.MinWidth, widget.MinHeight))
	awaitOutput(t, program, `(?s)running.*recent.*Godot`)
	program.Send(tea.MouseMsg{X: 9, Y: 4, Button: tea.MouseButtonLeft})
	program.Send(keyOf("enter"))
	program.WaitFinished(t, teatest.WithFinalTimeout(waitLimit))
	listed := regexp.MustCompile(`│.*[^ \n].*│`).FindAllString(ansi.Strip(p.View()), -1)
	if p.Picked() != found.Folder || len(listed) != 3 {
		t.Errorf("picked %q of %q", p.Picked(), listed)
	}
	for row := range strings.SplitSeq(p.View(), "\n") {
		if ansi.StringWidth(row) > widget.MinWidth {
			t.Errorf("too wide: %s", row)
		}
	}
}

func TestPickerTakesATypedPath(t *testing.T) {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	p := picker.New(config.Home(t.TempDir()), themes.Default(), func() []discover.Folder { return nil })
	p.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	for cmd := p.Init(); cmd != nil; {
		_, cmd = p.Update(cmd())
	}
	p.Update(keyOf("enter"))
	frameShows(t, p, `No saves were found`)
	p.Update(keyOf("o/no/such/quest"))
	p.Update(keyOf("enter"))
	frameShows(t, p, `/no/such/quest does not exist`)
	for _, keys := range []string{"esc", "o'" + dir + "' ", "enter"} {
		p.Update(keyOf(keys))
	}
	if p.Picked() != dir {
		t.Errorf("picked %q, want %q", p.Picked(), dir)
	}
}

func TestEveryFolderTabKeepsUpWithItsNode(t *testing.T) {
	t.Parallel()
	calm := newMachine(t)
	calm.save("calm.sav", game(1))
	troubled, _ := conflicting(t)
	f := newFolderTabs(t.Context(), []Options{calm.start().attach(), troubled.attach()})
	program := teatest.NewTestModel(t, &paced{Model: f}, teatest.WithInitialTermSize(80, 24))
	awaitOutput(t, program, `\[● \S+\] ◆ \S+ conflict`)
	program.Send(keyOf("}c")) // the second key is for the tab that the first turns to
	awaitOutput(t, program, `keep ours`)
	calm.stop()
	awaitOutput(t, program, `○ \S+ stopped`)
	program.Send(keyOf("n"))
	program.Send(tea.MouseMsg{X: 3, Button: tea.MouseButtonLeft})
	awaitOutput(t, program, `The node has stopped`)
	program.Send(keyOf("q"))
	program.WaitFinished(t, teatest.WithFinalTimeout(waitLimit))
}

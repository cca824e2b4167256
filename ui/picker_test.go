package ui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/teatest"

	"savescope/engine/config"
	"savescope/themes"
	"savescope/ui/internal/discover"
)

// awaitOutput waits until the terminal has been sent something that matches, since the last wait.
func awaitOutput(t *testing.T, program *teatest.TestModel, pattern string) {
	t.Helper()
	teatest.WaitFor(t, program.Output(), func(out []byte) bool { return shows(ansi.Strip(string(out)), pattern) }, teatest.WithDuration(patience))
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
	p := newPicker(home, themes.Default(), func() []discover.Folder {
		return []discover.Folder{
			{Path: recent.Folder, Game: "Twice", Engine: "Unity"},
			{Path: found.Folder, Game: strings.Repeat("勇者🎮", 20), Engine: "Godot", Saved: time.Now()},
		}
	})
	program := teatest.NewTestModel(t, p, teatest.WithInitialTermSize(minWidth, minHeight))
	awaitOutput(t, program, `(?s)running.*recent.*Godot`)
	program.Send(tea.MouseMsg{X: 9, Y: 4, Button: tea.MouseButtonLeft})
	program.Send(keyOf("enter"))
	program.WaitFinished(t, teatest.WithFinalTimeout(patience))
	if p.picked != found.Folder || len(p.offers) != 3 {
		t.Errorf("picked %q of %v", p.picked, p.offers)
	}
	for row := range strings.SplitSeq(p.View(), "\n") {
		if ansi.StringWidth(row) > minWidth {
			t.Errorf("too wide: %s", row)
		}
	}
}

func TestPickerTakesATypedPath(t *testing.T) {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	p := newPicker(config.Home(t.TempDir()), themes.Default(), nil)
	for _, msg := range []tea.Msg{tea.WindowSizeMsg{Width: 80, Height: 24}, foundFolders(nil), keyOf("enter")} {
		p.Update(msg)
	}
	frameShows(t, p, `No saves were found`)
	p.Update(keyOf("o/no/such/quest"))
	p.Update(keyOf("enter"))
	frameShows(t, p, `/no/such/quest does not exist`)
	for _, keys := range []string{"esc", "o'" + dir + "' ", "enter"} {
		p.Update(keyOf(keys))
	}
	if p.picked != dir {
		t.Errorf("picked %q, want %q", p.picked, dir)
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
	program.WaitFinished(t, teatest.WithFinalTimeout(patience))
}

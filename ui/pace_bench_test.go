//go:build unix

package ui

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/creack/pty"

	"savescope/themes"
)

type byteCount struct{ atomic.Int64 }

func (c *byteCount) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}

// onPty runs a screen in colour on a terminal of this size, and counts what arrives there.
func onPty(b *testing.B, opts Options, width, height uint16) *byteCount {
	far, tty, err := pty.Open()
	check(b, err)
	check(b, pty.Setsize(far, &pty.Winsize{Cols: width, Rows: height}))
	b.Setenv("TERM", "xterm-256color")
	b.Setenv("NO_COLOR", "")
	b.Setenv("CI", "")
	plain := lipgloss.ColorProfile()
	lipgloss.SetColorProfile(lipgloss.NewRenderer(tty).ColorProfile())
	program := tea.NewProgram(&paced{Model: newModel(b.Context(), opts)}, tea.WithInput(tty), tea.WithOutput(tty),
		tea.WithAltScreen(), tea.WithFPS(framesPerSecond))
	lipgloss.SetColorProfile(plain)
	count, ended := &byteCount{}, make(chan error, 2)
	go func() {
		if _, err := io.Copy(count, far); !errors.Is(err, syscall.EIO) { // Linux's word for the end
			ended <- err
			return
		}
		ended <- nil
	}()
	go func() {
		_, err := program.Run()
		ended <- errors.Join(err, tty.Close())
	}()
	b.Cleanup(func() {
		program.Quit()
		check(b, errors.Join(<-ended, <-ended, far.Close()))
	})
	return count
}

// restless is a save in which more fields change each time than a pane can show.
func restless(random *rand.Rand) string {
	var fields []string
	for i := range 80 {
		fields = append(fields, fmt.Sprintf(`"enemy%d":{"hp":%d}`, i, random.IntN(1e6)))
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// BenchmarkScreenOutput measures an attached screen, with a peer connected. An op is a second.
func BenchmarkScreenOutput(b *testing.B) {
	for _, size := range [][2]uint16{{80, 24}, {120, 40}} {
		for _, saves := range []int{0, 10} {
			b.Run(fmt.Sprintf("%dx%d/%d_saves_a_second", size[0], size[1], saves), func(b *testing.B) {
				studio, deck, random, theme := newMachine(b), newMachine(b), rand.New(rand.NewPCG(1, 2)), themes.Dark()
				studio.save("slot.sav", restless(random))
				pair(studio, deck)
				opts := studio.attach()
				opts.Theme = &theme // whose codes are the longest
				count := onPty(b, opts, size[0], size[1])
				beat := time.NewTicker(time.Second / 10)
				defer beat.Stop()
				second := func() {
					for i := range 10 {
						<-beat.C
						if i < saves {
							studio.save("slot.sav", restless(random))
						}
					}
				}
				second() // the first frames are not the steady state
				second()
				before := count.Load()
				for b.Loop() {
					second()
				}
				b.ReportMetric(float64(count.Load()-before)/b.Elapsed().Seconds(), "B/s")
			})
		}
	}
}

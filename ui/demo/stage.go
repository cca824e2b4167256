// Package demo is a simulated game and two real nodes that sync its saves over QUIC on loopback.
// The story only causes things: every figure that is shown comes from the engine.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"savescope/engine/config"
	"savescope/ui"
	"savescope/ui/control"
	"savescope/ui/internal/host"
)

// Stage is the demo's folders and nodes. The game plays on studio, and deck is its peer.
type Stage struct {
	Home  config.Home
	Saves string // the game's folder

	root, peerSaves string
	keep            bool
	studio, deck    host.Running
}

// Open starts the two nodes under the folder keep, or under a temporary folder if keep is "".
func Open(ctx context.Context, keep string) (_ *Stage, err error) {
	s := &Stage{root: keep, keep: keep != ""}
	if !s.keep {
		s.root, err = os.MkdirTemp("", "savescope-demo-")
	} else if entries, readErr := os.ReadDir(keep); len(entries) > 0 {
		err = fmt.Errorf("%s is not empty; give --keep a new folder", keep)
	} else if !errors.Is(readErr, fs.ErrNotExist) {
		err = readErr
	}
	if err != nil {
		return nil, err
	}
	s.Home = config.Home(filepath.Join(s.root, "state"))
	s.Saves, s.peerSaves = filepath.Join(s.root, "studio"), filepath.Join(s.root, "deck")
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Stage) host(dir string) (host.Host, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return host.Host{}, err
	}
	place, err := s.Home.Prepare(dir)
	if err != nil {
		return host.Host{}, err
	}
	return host.At(place)
}

func (s *Stage) start(ctx context.Context) error {
	studio, err := s.host(s.Saves)
	if err != nil {
		return err
	}
	deck, err := s.host(s.peerSaves)
	if err != nil {
		return err
	}
	// The game saves its two slots at the same moment, which would make them one set.
	separateSaves := config.Setting{Key: "independent", Value: "*"}
	s.deck, err = deck.Start(
		separateSaves,
		config.Setting{Key: "name", Value: "deck"},
		config.Setting{Key: "listen", Value: "127.0.0.1:0"},
		config.Setting{Key: "peers", Value: studio.ID()},
	)
	if err != nil {
		return err
	}
	status, err := control.Status.Call(ctx, s.deck, control.StatusRequest{})
	if err != nil {
		return err
	}
	s.studio, err = studio.Start(
		separateSaves,
		config.Setting{Key: "name", Value: "studio"},
		config.Setting{Key: "mute", Value: "savedAtUtc, playtimeSeconds"},
		config.Setting{Key: "peers", Value: deck.ID() + "@" + status.Listening},
	)
	return err
}

// Close stops the nodes, and removes a temporary folder.
func (s *Stage) Close() (err error) {
	for _, node := range []host.Running{s.studio, s.deck} {
		if node.Server != nil {
			err = errors.Join(err, node.Close())
		}
	}
	if !s.keep {
		err = errors.Join(err, os.RemoveAll(s.root))
	}
	return err
}

// Show plays the story on the real screen. The game then goes on, until the user quits.
func (s *Stage) Show(ctx context.Context) error {
	game, err := newLoop(s.Saves)
	if err != nil {
		return err
	}
	playing, stop := context.WithCancel(ctx)
	captions, played := make(chan ui.Caption), make(chan error, 1)
	say := func(caption ui.Caption) {
		select {
		case captions <- caption:
		case <-playing.Done():
		}
	}
	go func() {
		defer close(captions)
		st := &story{Stage: s, game: game, say: say, readingTime: time.Second, endless: true}
		played <- st.play(playing)
	}()
	err = ui.Run(ctx, ui.Options{Node: s.studio, Password: password, Captions: captions, Game: game.reports})
	stop()
	if playErr := <-played; !errors.Is(playErr, context.Canceled) {
		err = errors.Join(err, playErr)
	}
	return err
}

// Tell plays the story as lines of text, with the game's node's events, and checks that the folders end equal.
func (s *Stage) Tell(ctx context.Context, print func(line string)) error {
	game, err := newLoop(s.Saves)
	if err != nil {
		return err
	}
	printing := context.WithoutCancel(ctx) // the events before an interrupt are still printed
	t := &transcript{node: s.studio, print: print}
	say := func(caption ui.Caption) { t.say(printing, caption) }
	err = (&story{Stage: s, game: game, say: say, readingTime: 50 * time.Millisecond}).play(ctx)
	if err = errors.Join(err, t.flush(printing)); err != nil {
		return err
	}
	verdict, err := compareFolders(s.Saves, s.peerSaves)
	if err == nil {
		say(ui.Caption{Text: verdict})
	}
	return errors.Join(err, t.err)
}

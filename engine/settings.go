package engine

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
)

const (
	// configPace is how often config.toml's size and times are looked at. Unlike events on the state directory, that
	// costs nothing per save, and works through links and on network mounts.
	configPace = 500 * time.Millisecond
	// configQuiet is how long the file must stay as it is before it is read, since an editor may write it in parts.
	configQuiet = 250 * time.Millisecond
)

// settings follows config.toml while the node runs, and knows what is wrong with it.
type settings struct {
	fields  fieldCheck
	started sync.Once // for what is done when the first settings come into force

	mu      sync.Mutex
	problem string // why the file is not what is in force
}

// configStamp differs whenever config.toml may.
type configStamp struct {
	info fs.FileInfo
	err  error
}

func stampConfig(place config.Place) configStamp {
	info, err := os.Stat(place.ConfigFile())
	return configStamp{info, err}
}

func (s configStamp) equal(other configStamp) bool {
	a, b := s.info, other.info
	if a == nil || b == nil {
		return s.err != nil && other.err != nil && s.err.Error() == other.err.Error()
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}

// follow applies each edit to config.toml, until the node stops.
func (s *settings) follow(n *Node) {
	var read configStamp // it starts as no file's, since an edit may have come while the node was starting
	seen := stampConfig(n.place)
	timer := time.NewTimer(configQuiet)
	defer timer.Stop()
	for {
		select {
		case <-n.ctx.Done():
			return
		case <-timer.C:
		}
		now := stampConfig(n.place)
		if !now.equal(seen) {
			seen = now
			timer.Reset(configQuiet)
			continue
		}
		if !now.equal(read) {
			read = now
			s.reload(n)
		}
		timer.Reset(configPace)
	}
}

// reload puts the file in force. If it cannot be, the old settings stay.
func (s *settings) reload(n *Node) {
	n.configuring.Lock()
	defer n.configuring.Unlock()
	file, err := n.place.ReadConfig()
	switch inForce := n.setup.Load().Config; {
	case err != nil:
	case len(file.Config.Differences(inForce)) == 0:
		s.accept(n, file)
	case file.Blank != "": // and its copy could not be written, or has gone too
		err = errors.New(file.Path + " is " + file.Blank + "; write the settings in it again")
	default:
		err = s.apply(n, nil)
	}
	if err != nil {
		s.report(n, "the edit to config.toml is not in force, and the old settings stay: "+err.Error())
	}
}

// apply puts the file in force, with some changes that it then remembers. It needs n.configuring held.
func (s *settings) apply(n *Node, changes []config.Setting) error {
	old := n.setup.Load()
	if err := n.reconfigure(changes); err != nil {
		if n.setup.Load() != old {
			err = errors.Join(err, n.use(old))
		}
		return err
	}
	var named []string
	for _, change := range changes {
		if name := strings.TrimRight(change.Key, "+-"); !slices.Contains(named, name) {
			named = append(named, name)
			n.emit(api.Event{Kind: api.KindSetting, Message: "changed the setting " + name})
		}
	}
	for _, k := range n.setup.Load().file.Config.Differences(old.Config) {
		n.emit(api.Event{Kind: api.KindSetting, Message: "an edit to config.toml changed the setting " + k.Name})
	}
	n.requestScan()
	n.upkeep.wake()
	return nil
}

// accept notes that a file's settings are in force.
func (s *settings) accept(n *Node, file config.File) {
	n.warn("", file.KeepCopy())
	s.report(n, file.LossWarning())
}

// report sets the problem, and emits it if it is news.
func (s *settings) report(n *Node, problem string) {
	s.mu.Lock()
	old := s.problem
	s.problem = problem
	s.mu.Unlock()
	switch {
	case problem == old, n.brief(): // a node that is opened for one command would log it at every command
	case problem == "":
		n.emit(api.Event{Kind: api.KindSetting, Message: "config.toml is in force again"})
	default:
		n.emit(api.Event{Kind: api.KindError, Message: problem})
	}
}

// warnings lists what is wrong with config.toml, and then the settings that can have no effect.
func (s *settings) warnings(n *Node) []string {
	var warnings []string
	s.mu.Lock()
	if s.problem != "" {
		warnings = append(warnings, s.problem)
	}
	s.mu.Unlock()
	set := n.setup.Load()
	if set.passwordErr != nil {
		warnings = append(warnings, set.passwordErr.Error())
	}
	warnings = append(warnings, config.IdleWarnings(set.Config)...)
	if len(set.Alerts)+len(set.Mute)+len(set.Pins)+len(set.Decoders)+len(set.NeverHold) == 0 {
		return warnings
	}
	saves := newestSaves(n)
	return slices.Concat(warnings, unmatchedSlots(set.Config, saves), s.fields.warnings(n, set, saves))
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/internal/eventlog"
	"savescope/engine/internal/peers"
	"savescope/engine/internal/retention"
	"savescope/engine/internal/scan"
	"savescope/engine/internal/settings"
	"savescope/engine/internal/uploader"
	"savescope/engine/replica"
)

// settingsLoader reads a node's config, and has the settings that are in force.
type settingsLoader struct {
	place     config.Place
	self      settings.Identity
	transport func(Config) (envelope.Transport, error)
	inForce   atomic.Pointer[settings.Settings] // Only the configurator replaces it.
}

func newSettingsLoader(place config.Place, opts Options) (*settingsLoader, error) {
	self := settings.Identity{ID: opts.ID, Name: opts.Name, Password: opts.Password}
	l := &settingsLoader{place: place, self: self, transport: opts.Transport}
	s, err := l.load(opts.Settings)
	l.inForce.Store(s)
	return l, err
}

// load reads the config file afresh, so that an edit made by hand is not lost.
func (l *settingsLoader) load(changes []config.Setting) (*settings.Settings, error) {
	file, err := l.place.ReadConfig()
	if err != nil {
		return nil, err
	}
	c, err := file.Config.With(changes...)
	if err != nil {
		return nil, err
	}
	if err := file.CheckStillCollects(c); err != nil {
		return nil, err
	}
	s, err := settings.New(c, l.self)
	if err != nil {
		return nil, err
	}
	s.File = file
	if s.Transport, err = l.transport(Config{Listen: c.Listen, Peers: c.Peers}); err != nil {
		return nil, fmt.Errorf("%s: %w", l.place.ConfigFile(), err)
	}
	return s, nil
}

// configurator puts settings in force, and tells the parts that have to act on a change.
type configurator struct {
	loader    *settingsLoader
	online    bool
	lifetime  context.Context // The node's, for the uploads.
	events    *eventlog.Log
	book      peers.Book
	manager   *replica.Manager
	scanner   *scan.Scanner
	retention *retention.Worker
	uploader  *uploader.Uploader
	problem   configProblem

	changing sync.Mutex // Held while settings are put in force. It guards linked.
	linked   bool       // The Manager has the transport of the settings in force.
}

// configProblem says why config.toml is not what is in force.
type configProblem struct{ text atomic.Pointer[string] }

func (p *configProblem) get() string { return *cmp.Or(p.text.Load(), new(string)) }

func (c *configurator) current() *settings.Settings { return c.loader.inForce.Load() }

func (c *configurator) path() string { return c.loader.place.ConfigFile() }

// begin puts a node's first settings in force.
func (c *configurator) begin(changes []config.Setting) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	s, err := c.prepare(changes)
	if err != nil {
		return err
	}
	c.retention.QueueInterrupted()
	return c.enforce(s, changes)
}

// change puts the file in force with some changes, and remembers those.
func (c *configurator) change(changes []config.Setting) (config.Config, error) {
	c.changing.Lock()
	defer c.changing.Unlock()
	if err := c.apply(changes); err != nil {
		return config.Config{}, err
	}
	return c.current().Config, nil
}

// reload puts an edited file in force. If it cannot be, the old settings stay.
func (c *configurator) reload() {
	c.changing.Lock()
	defer c.changing.Unlock()
	file, err := c.loader.place.ReadConfig()
	switch {
	case err != nil:
	case len(file.Config.Differences(c.current().Config)) == 0:
		c.accept(file)
	case file.Blank != "": // Its copy could not be written, or has gone too.
		err = errors.New(file.Path + " is " + file.Blank + "; write the settings in it again")
	default:
		err = c.apply(nil)
	}
	if err != nil {
		c.report("the edit to config.toml is not in force, and the old settings stay: " + err.Error())
	}
}

// The methods below need c.changing held.

// apply goes back to the old settings if the new ones cannot be used.
func (c *configurator) apply(changes []config.Setting) error {
	old := c.current()
	s, err := c.prepare(changes)
	if err != nil {
		return err
	}
	if err := c.enforce(s, changes); err != nil {
		return errors.Join(err, c.use(old))
	}
	var named []string
	for _, change := range changes {
		if name := strings.TrimRight(change.Key, "+-"); !slices.Contains(named, name) {
			named = append(named, name)
			c.emit("changed the setting " + name)
		}
	}
	for _, k := range s.File.Config.Differences(old.Config) {
		c.emit("an edit to config.toml changed the setting " + k.Name)
	}
	c.scanner.Request()
	c.retention.Wake()
	return nil
}

func (c *configurator) prepare(changes []config.Setting) (*settings.Settings, error) {
	s, err := c.loader.load(changes)
	if err != nil {
		return nil, err
	}
	return s, s.File.CheckNoPeerIsLost(c.book.Meta.Get().Peers, s.TrustedPeers())
}

// enforce uses the settings, and then writes the changes to the file.
func (c *configurator) enforce(s *settings.Settings, changes []config.Setting) (err error) {
	if err := c.use(s); err != nil {
		return err
	}
	file := s.File
	if len(changes) > 0 {
		if file, err = c.loader.place.SaveConfig(changes); err != nil {
			return err
		}
	}
	if s.File.Loss != "" && file.Loss == "" {
		c.emit(fmt.Sprintf("%s was %s, and has been written again with the last settings", file.Path, s.File.Loss))
	}
	c.accept(file)
	c.events.Warn("", errors.Join(s.PasswordErr, c.book.KeepOnly(c.current().TrustedPeers()),
		c.retention.EndDroppedAlerts()))
	c.uploader.Configure(c.lifetime, s.Config)
	return nil
}

// use makes the settings the ones in force. It connects the peers afresh, unless their links can stay.
func (c *configurator) use(s *settings.Settings) (err error) {
	old := c.current()
	if c.linked && keepsLinks(old, s) {
		kept := *s
		kept.Transport = old.Transport
		c.loader.inForce.Store(&kept)
		return nil
	}
	defer func() { c.linked = err == nil }()
	disableErr := c.manager.Disable()
	c.loader.inForce.Store(s)
	if err := errors.Join(disableErr, c.manager.Unregister(old.Transport)); err != nil {
		return err
	}
	if err := errors.Join(c.manager.Configure(s.Sync), c.manager.Register(s.Transport)); err != nil {
		return err
	}
	c.scanner.Refilter()
	if !c.online || s.Paused {
		return nil
	}
	return c.manager.Enable()
}

// keepsLinks reports whether the old transport will serve, having given it any change of peers.
func keepsLinks(old, next *settings.Settings) bool {
	needsNewLinks := func(k config.Key) bool { return k.Name != "peers" && k.AffectsPeers() }
	if slices.ContainsFunc(next.Differences(old.Config), needsNewLinks) {
		return false
	}
	adopter, ok := old.Transport.(envelope.Adopter)
	return slices.Equal(next.Peers, old.Peers) || ok && adopter.AdoptPeers(next.Transport)
}

// accept notes that a file's settings are in force.
func (c *configurator) accept(file config.File) {
	c.events.Warn("", file.KeepCopy())
	c.report(file.LossWarning())
}

// report sets the problem, and emits it if it is news.
func (c *configurator) report(problem string) {
	old := c.problem.get()
	c.problem.text.Store(&problem)
	switch {
	case problem == old, !c.online: // A node that is opened for one command would log it at every command.
	case problem == "":
		c.emit("config.toml is in force again")
	default:
		c.events.Warn("", errors.New(problem))
	}
}

func (c *configurator) emit(message string) {
	c.events.Emit(api.Event{Kind: api.KindSetting, Message: message})
}

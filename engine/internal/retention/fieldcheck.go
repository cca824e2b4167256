package retention

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"savescope/engine/config"
	"savescope/engine/durable"
	"savescope/engine/internal/eventlog"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/settings"
	"savescope/engine/query/condition"
	"savescope/engine/tree"
)

const (
	fieldsFile = "fields.json"
	// fieldsPatience is how long one Status goes on opening saves. The next one carries on.
	fieldsPatience = time.Second
	// After a search that took longer than slowSearch, a running node rests for searchRest times as long.
	slowSearch = 100 * time.Millisecond
	searchRest = 10
)

// FieldOptions are what a FieldCheck is made of.
type FieldOptions struct {
	State       string // The node's state directory.
	Index       *saves.Index
	Settings    settings.Source
	Events      *eventlog.Log
	Opener      Opener
	HasPassword bool // The node was given one, which stands in for the config's.
}

// NewFieldCheck returns one that has read nothing yet.
func NewFieldCheck(opts FieldOptions) *FieldCheck { return &FieldCheck{opts: opts} }

// FieldCheck looks for the fields of alerts, mutes and pins in each slot's newest save. It opens a save once, and only
// while some field has never been seen. What it learns is kept on disk, for commands that find no node running.
type FieldCheck struct {
	opts FieldOptions

	mu       sync.Mutex
	loaded   bool
	known    fieldFindings
	restEnds time.Time
}

// fieldFindings is the content of fields.json. The file can be deleted at any time.
type fieldFindings struct {
	Opener string                  `json:"opener"` // the settings that decide which saves can be decoded
	Fields map[string]fieldFinding `json:"fields"` // by soughtField.id
	Opened map[string]string       `json:"opened"` // by slot, the short hash of the save that was searched
}

type fieldFinding struct {
	Found   bool      `json:"found,omitzero"`   // and it stays so, since a field may come and go
	Decoded bool      `json:"decoded,omitzero"` // some save had fields to search
	Closed  string    `json:"closed,omitempty"` // a slot that had none
	Nearest tree.Near `json:"nearest,omitzero"`
}

// soughtField is the field of one alert, mute or pin.
type soughtField struct {
	key, slot, field string
	watches          func(slot string) bool
	unmatched        func(nearest string) error // for a field of an EXPR
}

func (f soughtField) id() string { return fmt.Sprintf("%s %q %q", f.key, f.slot, f.field) }

func soughtIn(a config.Alert, field string) soughtField {
	return soughtField{key: "alert", slot: a.Slot, field: field, watches: a.Watches}
}

func soughtOf(a config.Alert) (fields []soughtField) {
	if a.Condition() != config.WhenHolds {
		return []soughtField{soughtIn(a, a.Field)}
	}
	c, err := condition.Parse(a.When)
	if err != nil { // no setting takes such an EXPR
		return nil
	}
	for i, field := range c.Fields() {
		f := soughtIn(a, field.Path)
		f.unmatched = func(nearest string) error { return c.Unmatched(i, nearest) }
		fields = append(fields, f)
	}
	return fields
}

func soughtFields(c config.Config) (fields []soughtField) {
	for _, a := range c.Alerts {
		fields = append(fields, soughtOf(a)...)
	}
	for _, pattern := range c.Mute {
		fields = append(fields, soughtField{key: "mute", field: pattern, watches: func(string) bool { return true }})
	}
	for _, p := range c.Pins {
		fields = append(fields, soughtField{key: "pin", slot: p.Slot, field: p.Field, watches: p.IsOn})
	}
	return fields
}

// search adds what one save says.
func (f soughtField) search(slot string, root *tree.Node, finding fieldFinding) fieldFinding {
	if root == nil {
		finding.Closed = slot
		return finding
	}
	var near tree.Near
	if f.key == "mute" {
		near, finding.Found = root.NearPattern(f.field)
	} else {
		near, finding.Found = root.NearField(f.field)
	}
	if near.Path != "" && (finding.Nearest.Path == "" || near.Distance < finding.Nearest.Distance) {
		finding.Nearest = near
	}
	finding.Decoded = true
	return finding
}

// warning returns "" for a field that is, or may be, in order.
func (f soughtField) warning(finding fieldFinding, complete bool) string {
	where := "any save"
	if f.slot != "" {
		where = f.slot
	}
	if !complete {
		where = "the saves searched so far"
	}
	switch {
	case f.key == "pin" && tree.HasWildcard(f.field):
		return fmt.Sprintf("pin: %s has a *, but a pin shows one value; name one element", f.field)
	case finding.Found:
		return ""
	case finding.Decoded && f.unmatched != nil:
		return fmt.Sprintf("%s: in %s, %s", f.key, where, f.unmatched(finding.Nearest.Path))
	case finding.Decoded && finding.Nearest.Path != "":
		const format = "%s: %s matches nothing in %s; the nearest field is %s"
		return fmt.Sprintf(format, f.key, f.field, where, finding.Nearest.Path)
	case finding.Decoded:
		return fmt.Sprintf("%s: %s matches nothing in %s", f.key, f.field, where)
	case finding.Closed != "" && complete && f.key == "alert": // a screen may have a password that the node lacks
		const format = "alert: %s cannot fire, since the node can decode no save that it watches, such as %s; " +
			"set password_file or decoder"
		return fmt.Sprintf(format, f.field, finding.Closed)
	}
	return ""
}

// warnings describes the fields that no save has had.
func (c *FieldCheck) warnings(ctx context.Context, s *settings.Settings, newest []newestSave) (warnings []string) {
	fields := soughtFields(s.Config)
	if len(fields) == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	changed := c.prepare(s, fields)
	started, complete := time.Now(), true
	for _, save := range newest {
		wanted := c.wanted(fields, save)
		if len(wanted) == 0 {
			continue
		}
		if started.Before(c.restEnds) || time.Since(started) > fieldsPatience || ctx.Err() != nil {
			complete = false
			break
		}
		c.search(s, save, wanted)
		changed = true
	}
	if took := time.Since(started); changed && took > slowSearch {
		c.restEnds = time.Now().Add(searchRest * took)
	}
	if changed {
		c.save()
	}
	for _, f := range fields {
		warning := f.warning(c.known.Fields[f.id()], complete)
		if warning != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// prepare fits the findings to the settings, and reports whether that changed them.
func (c *FieldCheck) prepare(s *settings.Settings, fields []soughtField) bool {
	if !c.loaded {
		c.loaded = true
		c.load()
	}
	opener := fmt.Sprint(config.FormatTables(s.Decoders), s.PasswordFile, s.PasswordErr == nil, c.opts.HasPassword,
		s.MaxPayloadSize, s.MaxExpansion, s.MaxMemory)
	afresh := opener != c.known.Opener || c.known.Opened == nil
	kept := map[string]fieldFinding{}
	for _, f := range fields {
		finding, known := c.known.Fields[f.id()]
		kept[f.id()], afresh = finding, afresh || !known
	}
	changed := afresh || !maps.Equal(kept, c.known.Fields)
	c.known.Opener, c.known.Fields = opener, kept
	if afresh {
		c.known.Opened, c.restEnds = map[string]string{}, time.Time{}
	}
	return changed
}

// wanted returns the fields that a save still has to be searched for.
func (c *FieldCheck) wanted(fields []soughtField, save newestSave) (wanted []soughtField) {
	if save.hash.IsZero() || c.known.Opened[save.slot] == save.hash.Short() {
		return nil
	}
	for _, f := range fields {
		if !c.known.Fields[f.id()].Found && f.watches(save.slot) {
			wanted = append(wanted, f)
		}
	}
	return wanted
}

func (c *FieldCheck) search(s *settings.Settings, save newestSave, fields []soughtField) {
	r, v := slotOpener{Opener: c.opts.Opener, settings: s, slot: save.slot}, &version{}
	v.Version.Hash = save.hash
	root := r.open(v).Tree
	c.opts.Events.Warn(save.slot, r.err)
	for _, f := range fields {
		c.known.Fields[f.id()] = f.search(save.slot, root, c.known.Fields[f.id()])
	}
	c.known.Opened[save.slot] = save.hash.Short()
}

// noteSeen takes word from a check that an alert's field exists, which it may no longer do at the next Status.
func (c *FieldCheck) noteSeen(f soughtField) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, id := c.opts.Settings(), f.id()
	if c.known.Fields[id].Found {
		return
	}
	c.prepare(s, soughtFields(s.Config))
	if !c.known.Fields[id].Found {
		c.known.Fields[id] = fieldFinding{Found: true}
		c.save()
	}
}

func (c *FieldCheck) load() {
	path := filepath.Join(c.opts.State, fieldsFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err == nil {
		err = json.Unmarshal(data, &c.known)
	}
	if err != nil {
		c.known = fieldFindings{}
		c.opts.Events.Warn("", fmt.Errorf("%s cannot be read, and is made again: %w", path, err))
	}
}

func (c *FieldCheck) save() {
	data, err := json.Marshal(c.known)
	if err == nil {
		err = durable.WriteFile(filepath.Join(c.opts.State, fieldsFile), data)
	}
	c.opts.Events.Warn("", err)
}

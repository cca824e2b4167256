package bundle

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/format"
)

// withheld stands for a text that may quote what is under a cipher.
const withheld = "(its text is left out, since the save may be encrypted)"

// censor takes out each text that a node wrote about a save, unless anyone can read that save from its bytes alone.
type censor struct {
	config config.Config
	fetch  func(slot string, v api.Version) ([]byte, error)

	views map[envelope.Hash]view
	shown map[setText]string // What the bundle has for each text that a set repeats from one of its files.
	err   error              // The node has closed, or the work was stopped.
}

type setText struct{ set, text string }

// view is what a content shows with no password and no decoder. The zero value is that of one that cannot be fetched.
type view struct {
	open   bool   // All of it is decoded, and none of it was encrypted.
	bare   bool   // It is blank, or starts as a format that we read, under no cipher.
	damage string // Its cause, if that shows without decrypting anything.
}

func (c *censor) view(slot string, v api.Version) view {
	if known, found := c.views[v.SHA256]; found || c.err != nil {
		return known
	}
	data, err := c.fetch(slot, v)
	if err != nil {
		if errors.Is(err, api.ErrClosed) || errors.Is(err, context.Canceled) {
			c.err = err
		}
		return view{} // Its texts are withheld, and the report lists it as unreadable.
	}
	doc := format.Open(data, c.config.LayerOptions(nil))
	seen := view{open: doc.Unencrypted()}
	seen.bare = doc.Blank || doc.Tree == nil && doc.Format != format.Binary && !doc.Decrypted()
	if doc.Proof == format.Broken && !doc.Decrypted() {
		seen.damage = doc.Cause
	}
	c.views[v.SHA256] = seen
	return seen
}

// isOpen reports whether a slot's alerts and flag may quote a version.
func (c *censor) isOpen(s chosenSlot, place int) bool {
	_, decoded := c.config.DecoderFor(s.Name)
	return !decoded && c.view(s.Name, s.versions[place]).open
}

// followsOpen reports whether the save that a version was compared with is open, or there was none.
func (c *censor) followsOpen(s chosenSlot, place int) bool {
	for i := place; i > 0 && s.versions[i-1].Version == s.versions[i].Version-1; i-- {
		if s.versions[i-1].GoodInSlot() {
			return c.isOpen(s, i-1)
		}
	}
	nonePruned := s.versions[place].Version == place+1
	return nonePruned && !slices.ContainsFunc(s.versions[:place], api.Version.GoodInSlot)
}

// slot returns a slot as the bundle may have it.
func (c *censor) slot(s chosenSlot) (chosenSlot, error) {
	shown, showsFlag, last := s, true, -1
	shown.versions = slices.Clone(s.versions)
	for i, v := range s.versions {
		if v.GoodInSlot() {
			last = i
		}
		if v.Cause != "" {
			shown.versions[i].Cause = c.cause(s, i)
			file := path.Base(s.Name) + ": "
			c.shown[setText{s.Set, file + v.Cause}] = file + shown.versions[i].Cause
		}
		if len(v.Alerts) > 0 && (!c.isOpen(s, i) || !c.followsOpen(s, i)) {
			shown.versions[i].Alerts, showsFlag = []string{withheld}, false
			continue
		}
		for _, alert := range v.Alerts {
			c.shown[setText{s.Set, alert}] = alert
		}
	}
	// A flag repeats alerts, and quotes the last save for those that still stand.
	if s.Flag != "" && (!showsFlag || last < 0 || !c.isOpen(s, last) || !c.followsOpen(s, last)) {
		shown.Flag = withheld
	}
	return shown, c.err
}

func (c *censor) cause(s chosenSlot, place int) string {
	v := s.versions[place]
	switch seen := c.view(s.Name, v); {
	case (seen.open || seen.bare) && c.followsOpen(s, place):
		return v.Cause
	case seen.damage != "":
		return seen.damage
	}
	return withheld
}

// set returns a set's saves as the bundle may have them. All of its files must have been through slot.
func (c *censor) set(s chosenSet) []api.Version {
	show := func(text string) string { return cmp.Or(c.shown[setText{s.Name, text}], withheld) }
	saves := slices.Clone(s.versions)
	for i, save := range s.versions {
		if strings.Contains(save.Cause, ": ") { // It is a file's name and its cause. Any other is about no content.
			saves[i].Cause = show(save.Cause)
		}
		saves[i].Alerts = nil
		for _, alert := range save.Alerts {
			saves[i].Alerts = append(saves[i].Alerts, show(alert))
		}
	}
	return saves
}

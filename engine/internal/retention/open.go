package retention

import (
	"errors"

	"savescope/engine/config"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/settings"
	"savescope/engine/tree"
)

// Opener builds the trees of versions in history.
type Opener struct {
	History saves.History
	// Decode, if set, runs the config's Decoder for a slot. It returns nil if that fails.
	Decode func(c config.Config, slot string, data []byte) *tree.Node
}

// version is one that is being looked into. It is loaded, and its tree built, only if something asks.
type version struct {
	history.Entry
	data   []byte // It is nil if the version is lost, which leaves nothing to compare.
	loaded bool
	doc    *format.Document
}

// slotOpener opens the versions of one slot, and gathers the errors.
type slotOpener struct {
	Opener
	settings *settings.Settings
	slot     string
	err      error
}

func (o *slotOpener) load(v *version) []byte {
	if !v.loaded {
		data, err := o.History.LoadUncached(o.slot, v.Version.Hash)
		v.data, v.loaded = data, true
		o.err = errors.Join(o.err, err)
	}
	return v.data
}

func (o *slotOpener) open(v *version) *format.Document {
	if v == nil || o.load(v) == nil {
		return &format.Document{}
	}
	if v.doc == nil {
		v.doc = new(format.Open(v.data, o.settings.Layers))
		if _, ok := o.settings.DecoderFor(o.slot); ok && o.Decode != nil {
			v.doc.Tree = o.Decode(o.settings.Config, o.slot, v.data)
		}
	}
	return v.doc
}

// Package inspect opens, compares, merges and edits saves, in memory. But for IsCutShort it runs only for a reader,
// so that no tree is ever built on a node's sync path. It writes no save, and imports nothing under ui.
package inspect

import (
	"cmp"
	"strconv"
	"sync"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// Save is an opened file or version.
type Save struct {
	Name string
	Data []byte
	format.Document
	Decoder string        // the program that made its tree, if it was not one of ours
	Failure *ProgramError // why that program made none

	options  layer.Options // what it was opened with
	decoding *decoding     // nil with no Decoder
}

// ContentSize returns the size of what the save's tree was made from.
func (s *Save) ContentSize() int64 {
	if s.decoding != nil {
		return max(s.Document.ContentSize(), s.decoding.printed.ContentSize())
	}
	return s.Document.ContentSize()
}

// Unreadable says why the save has no tree.
func (s *Save) Unreadable() string {
	return cmp.Or(s.Cause, "its format is not one that savescope reads")
}

// Encrypted reports whether the save surely needs a password that is not at hand.
func (s *Save) Encrypted() bool { return s.Locked && s.Wrapped }

// NeedsDecoder reports whether a program or a format was named for the save. To have no tree is then a failure.
func (s *Save) NeedsDecoder() bool { return s.Decoder != "" || s.options.Format != "" }

// Damaged reports whether the save's own bytes show that it is.
func (s *Save) Damaged() bool { return s.Proof == format.Broken }

// UpToCut decodes a save that is cut short, and so has no Tree, as far as it goes. It returns nil for any other save,
// and if nothing can be read. The result is only for showing, beside the save's Cause. It is never put in Tree, so
// that no alert, merge, edit or query takes it for a save.
func (s *Save) UpToCut() *tree.Node {
	if s.Tree != nil || s.Decoder != "" || s.Refusal != nil || !s.MayBeCut() {
		return nil
	}
	if root := format.Salvage(s.Data, s.options); root != nil && len(root.Children) > 0 {
		return root
	}
	return nil
}

// ForViewing returns the save itself or, if it is a text that its format stops in, a copy with its lines for a Tree.
func (s *Save) ForViewing() *Save {
	if s == nil || s.Decoder != "" || s.Damaged() || s.UpToCut() != nil {
		return s
	}
	lines, ok := s.AsLines()
	if !ok {
		return s
	}
	shown := *s
	shown.Document = lines
	return &shown
}

// Keyring holds the reader's password, and the keys that it has been stretched into. The zero value
// has only the config's. It is safe for concurrent use.
type Keyring struct {
	mu       sync.Mutex
	given    string
	text     string
	password *layer.Password
}

// Give sets a password that wins over the config's.
func (k *Keyring) Give(password string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.given = password
}

// Given returns what Give was last given.
func (k *Keyring) Given() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.given
}

// Opener opens saves by a node's settings.
func (k *Keyring) Opener(c config.Config) Opener {
	o, text := Opener{Config: c}, k.Given()
	if text == "" {
		text, o.passwordErr = c.Password()
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if text != k.text {
		k.text, k.password = text, layer.NewPassword(text)
	}
	o.options = c.LayerOptions(k.password)
	return o
}

// Opener opens saves.
type Opener struct {
	Config      config.Config
	options     layer.Options
	passwordErr error
	skimmer     *format.Skimmer // nil for whole trees
}

// Skimming returns an Opener whose trees come from a Skimmer, for one goroutine.
func (o Opener) Skimming(s *format.Skimmer) Opener {
	o.skimmer = s
	return o
}

// Layers returns what it unwraps with, or why the password could not be read.
func (o Opener) Layers() (layer.Options, error) { return o.options, o.passwordErr }

// Open decodes some content of a slot as far as it can. The name is for messages.
func (o Opener) Open(slot, name string, data []byte) *Save {
	decoder, _ := o.Config.DecoderFor(slot)
	o.options.Format = decoder.Format
	s := &Save{Name: name, Data: data, Document: o.skimmer.Open(data, o.options), options: o.options}
	if s.Locked && o.passwordErr != nil {
		s.Cause += " (" + o.passwordErr.Error() + ")"
	}
	if len(decoder.Command) > 0 {
		s.decode(programsOf(decoder, slot))
	}
	return s
}

// Version names a slot's version by its number.
func Version(slot string, number int) api.Source {
	return api.Source{Slot: slot, Version: strconv.Itoa(number)}
}

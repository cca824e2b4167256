package inspect

import (
	"errors"
	"fmt"

	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// ErrNoEncoder is why a save that a studio's program has read cannot be changed.
var ErrNoEncoder = errors.New("its decoder only reads, and no encode program is set")

// LacksEncoder reports whether a decoder has read the save, and nothing can write it.
func (s *Save) LacksEncoder() bool { return s.decoding != nil && len(s.decoding.encoder.command) == 0 }

// NotEditable says why no field of the save can be edited, or returns nil.
func (s *Save) NotEditable() error {
	if s.LacksEncoder() {
		return ErrNoEncoder
	}
	return s.editable().NotEditable()
}

// editable returns the document that an edit or a merge changes. Of a save with a decoder, that is the JSON which the
// decoder printed, with the encoder as its one layer.
func (s *Save) editable() *format.Document {
	switch {
	case s.decoding == nil:
		return &s.Document
	case s.Tree == nil:
		return &format.Document{Verdict: s.Verdict}
	}
	return s.decoding.printed.Bare().Under(s.encode)
}

// encode returns the save with other content, once the decoder has shown that it has exactly that.
func (s *Save) encode(json []byte) (data []byte, err error) {
	if s.LacksEncoder() {
		return nil, ErrNoEncoder
	}
	encoder := s.decoding.encoder
	s.options.Within(s.Data, func(opts layer.Options) { data, err = encoder.output(s.Data, json, opts) })
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, encoder.failure(errors.New("it printed nothing, where it should print the new save"), "")
	}
	if verdict := format.Check(data, s.options); verdict.Proof == format.Broken {
		return nil, encoder.failure(fmt.Errorf("what it printed is damaged (%s)", verdict.Cause), "")
	}
	after, err := s.decoding.decoder.decode(data, s.options)
	if err != nil {
		return nil, fmt.Errorf("what the encoder printed does not read back: %w", err)
	}
	meant := format.Open(json, s.options)
	if meant.Tree == nil {
		return nil, fmt.Errorf("the edited JSON does not open: %s", meant.Cause)
	}
	if changes := tree.Diff(meant.Tree, after.Tree); len(changes) > 0 {
		return nil, encoder.failure(wrongField(changes[0]), "")
	}
	return data, nil
}

func wrongField(c tree.Change) error {
	const width = 40
	switch {
	case c.Op == tree.Move:
		return fmt.Errorf("%s reads back in another place", c.Path)
	case c.New == nil:
		return fmt.Errorf("%s is missing when its save is read back", c.Path)
	case c.Old == nil:
		return fmt.Errorf("%s should be absent, and reads back as %s", c.Path, c.New.Summary(width))
	}
	return fmt.Errorf("%s should be %s, and reads back as %s", c.Path, c.Old.Summary(width), c.New.Summary(width))
}

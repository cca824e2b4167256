package layer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// Parts is a file taken apart so that Join gives it back byte for byte.
type Parts struct {
	Layers  []string // those taken off, outermost first, named as in Stack.Layers; empty if none can be put back
	Payload []byte   // what is under them; for a zip, the archive with its members inflated in place
	Recipe  []byte   // which layers, and all else that it takes to put them back; docs/protocol.md has the layout
}

const (
	// numberBits is how much of the start of a step is the number of its layer.
	numberBits = 4
	numberMask = 1<<numberBits - 1
	// maxCarried bounds a header or a trailer in a note. More would be sent whole with every version.
	maxCarried = 4 << 10
	// alwaysChecked is the size of payload up to which Split trusts nothing, since checking costs next to nothing.
	alwaysChecked = 32 << 10
)

var errRecipe = errors.New("the recipe is malformed")

// step is one layer of a recipe.
type step struct {
	number int
	note   []byte
}

func (s step) layer() *layer { return layerNumbered(s.number) }

func (s step) slowKey() bool { return s.layer().recipe.slowKey }

func (s step) needsPassword() bool { return s.layer().recipe.needsPassword }

func (s step) append(recipe []byte) []byte {
	return append(binary.AppendUvarint(recipe, uint64(len(s.note))<<numberBits|uint64(s.number)), s.note...)
}

func readRecipe(recipe []byte) (steps []step, err error) {
	for r := (noteReader{rest: recipe}); len(r.rest) > 0; {
		lead := r.number(len(recipe)<<numberBits | numberMask)
		s := step{lead & numberMask, r.bytes(lead >> numberBits)}
		switch {
		case r.failed:
			return nil, errRecipe
		case s.layer() == nil:
			return nil, fmt.Errorf("the recipe names layer %d, which this release lacks", s.number)
		case len(steps) == maxLayers:
			return nil, errTooMany
		case s.slowKey() && slices.ContainsFunc(steps, step.slowKey):
			return nil, errRecipe
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// Split takes off the outermost layers that Join can put back exactly, and stops at the first that it cannot.
// It takes off a layer that needs a password only when opts has one.
//
// like is the recipe of the previous version, or nil. Where the start of a large layer bears it out, the rest is
// trusted, so Join may then give other bytes: check its result, and split again with nil if it is wrong.
func Split(file []byte, opts Options, like []byte) Parts {
	opts = opts.forRecipes()
	s := splitter{parts: Parts{Payload: file}}
	if int64(len(file)) <= opts.MaxPayload {
		s.previous, _ = readRecipe(like) // a bad hint is no hint
		(&peeler{open: s.open}).peel(file, opts, 0)
	}
	return s.parts
}

// splitter gathers the Parts of one file.
type splitter struct {
	previous []step // of the previous version
	steps    []step // the last is not yet in parts if it is worth taking off only with the layer under it
	parts    Parts
}

var errStaysOn = errors.New("a recipe cannot have that layer there")

// open is the openFunc of Split. It finds only a layer that can be put back exactly.
func (s *splitter) open(l *layer, data []byte, opts Options, depth int) (unwrapped, bool, error) {
	if l.recipe == nil || l.recipe.needsPassword && opts.Password == nil || depth >= maxLayers {
		return unwrapped{}, false, nil
	}
	var like []byte
	if depth < len(s.previous) && s.previous[depth].number == l.recipe.number {
		like = s.previous[depth].note
	}
	payload, note, ok := l.split(data, opts, like)
	if !ok || int64(len(payload)) > opts.MaxPayload {
		return unwrapped{}, false, nil
	}
	trusted := like != nil && bytes.Equal(like, note) && len(payload) > alwaysChecked
	if !l.recipe.checked && !trusted && !l.recipe.rebuilds(data, note, payload, opts) {
		return unwrapped{}, false, nil
	}
	if !s.mayAdd(l) {
		return unwrapped{}, true, errStaysOn
	}
	s.add(step{l.recipe.number, note}, payload)
	return unwrapped{payload: payload}, true, nil
}

func (s *splitter) mayAdd(l *layer) bool {
	if l.recipe.slowKey && slices.ContainsFunc(s.steps, step.slowKey) {
		return false
	}
	waiting := s.steps[len(s.parts.Layers):]
	return len(waiting) == 0 || waiting[0].layer().over == l.name
}

func (s *splitter) add(next step, payload []byte) {
	s.steps = append(s.steps, next)
	if next.layer().over != "" {
		return
	}
	for _, done := range s.steps[len(s.parts.Layers):] {
		s.parts.Layers = append(s.parts.Layers, done.layer().name)
		s.parts.Recipe = done.append(s.parts.Recipe)
	}
	s.parts.Payload = payload
}

func (r *recipeFuncs) rebuilds(data, note, payload []byte, opts Options) bool {
	opts.MaxPayload = int64(len(data))
	again, err := r.join(note, payload, opts)
	return err == nil && bytes.Equal(again, data)
}

// Join rebuilds the file that Split took apart. The recipe and the payload may be hostile: neither the file nor
// all that is under its layers, together, passes opts.MaxPayload. With a password it seals whatever it is given.
func Join(recipe, payload []byte, opts Options) ([]byte, error) {
	opts = opts.forRecipes()
	steps, err := readUsableRecipe(recipe, opts)
	if err != nil {
		return nil, err
	}
	data, left := payload, opts.MaxPayload
	for _, s := range slices.Backward(steps) {
		left -= int64(len(data))
		if left < 0 {
			return nil, errTooLarge
		}
		if data, err = s.layer().recipe.join(s.note, data, opts); err != nil {
			return nil, fmt.Errorf("put its %s layer back: %w", s.layer().name, err)
		}
	}
	if int64(len(data)) > opts.MaxPayload {
		return nil, errTooLarge
	}
	return data, nil
}

// Peel takes the kinds of layers that a recipe names off another version of the file, with no check that they could
// be put back. The result depends only on the file, the recipe and the password, so two peers get the same.
// With the file's own recipe it is the payload that Split gave.
func Peel(file, recipe []byte, opts Options) ([]byte, error) {
	opts = opts.forRecipes()
	steps, err := readUsableRecipe(recipe, opts)
	if err != nil {
		return nil, err
	}
	open := func(l *layer, data []byte, opts Options, depth int) (unwrapped, bool, error) {
		if depth >= len(steps) || l.recipe == nil || l.recipe.number != steps[depth].number {
			return unwrapped{}, false, nil
		}
		payload, err := l.peel(data, steps[depth].note, opts)
		if err != nil {
			return unwrapped{}, true, fmt.Errorf("take its %s layer off: %w", l.name, err)
		}
		return unwrapped{payload: payload}, true, nil
	}
	stack := (&peeler{open: open}).peel(file, opts, 0)
	if stack.Err != nil {
		return nil, stack.Err
	}
	return stack.Payload, nil
}

func readUsableRecipe(recipe []byte, opts Options) ([]step, error) {
	steps, err := readRecipe(recipe)
	if opts.Password == nil && slices.ContainsFunc(steps, step.needsPassword) {
		return nil, ErrNoPassword
	}
	return steps, err
}

// Describe returns the layers that a recipe names, and whether one of them needs the password: a cipher, or hmac.
func Describe(recipe []byte) (layers []string, encrypted bool, err error) {
	steps, err := readRecipe(recipe)
	for _, s := range steps {
		layers = append(layers, s.layer().name)
	}
	return layers, slices.ContainsFunc(steps, step.needsPassword), err
}

// forRecipes drops the options that could make two peers see a file differently.
func (o Options) forRecipes() Options {
	o.ProofOnly, o.Recognise, o.Finished = false, nil, nil
	return o.withDefaults()
}

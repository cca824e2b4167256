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
	Payload []byte   // what is under them; for a zip, the archive with its members inflated where they stand
	Recipe  []byte   // which layers, and all else that it takes to put them back; docs/protocol.md has the layout
}

// method is how one kind of layer is taken off and put back exactly. Its note is its part of a recipe.
type method struct {
	name     string
	keyed    bool // it needs the password
	overZlib bool // it is worth taking off only if the zlib under it comes off too
	// split returns false for data that is not this layer's. like is the note of the previous version, or nil.
	split func(data []byte, opts Options, like []byte) (payload, note []byte, ok bool)
	// checked says that split has itself made sure that join gives the data back.
	checked bool
	// peel gives the payload that split would, from any data that has the layer.
	peel func(data, note []byte, opts Options) ([]byte, error)
	join func(note, payload []byte, opts Options) ([]byte, error)
}

// A method's number is a part of the wire protocol. They are tried in this order.
var methods = [1 << methodBits]method{
	0:  {name: "aes", keyed: true, split: noteOf(unwrapEncrypted), peel: payloadOf(unwrapEncrypted), join: joinSealed},
	1:  {name: "hmac", keyed: true, split: noteOf(unwrapAuthenticated), peel: payloadOf(unwrapAuthenticated), join: joinSealed},
	2:  gzipFraming.method("gzip"),
	3:  {name: "zip", split: splitZip, checked: true, peel: peelZip, join: joinPieces},
	4:  {name: "godot-compressed", split: splitGodotCompressed, peel: payloadOf(unwrapGodotCompressed), join: joinGodotCompressed},
	5:  {name: "godot-encrypted", keyed: true, split: noteOf(unwrapGodotEncrypted), peel: payloadOf(unwrapGodotEncrypted), join: joinGodotEncrypted},
	6:  {name: "utf8-bytes", overZlib: true, split: noteOf(unwrapUTF8Bytes), peel: payloadOf(unwrapUTF8Bytes), join: joinUTF8Bytes},
	7:  zlibFraming.method("zlib"),
	8:  {name: "lz-string", split: splitLZString, checked: true, peel: payloadOf(unwrapLZString), join: joinLZString},
	9:  {name: "base64", split: noteOf(unwrapBase64), peel: payloadOf(unwrapBase64), join: joinBase64},
	10: noFraming.method("deflate"),
	11: {name: "header", overZlib: true, split: splitHeader, checked: true, peel: peelHeader, join: joinHeader},
	12: {name: "aes", keyed: true, split: noteOf(unwrapEasySave), peel: peelEasySave, join: joinEasySave},
}

const (
	methodBits = 4
	// maxCarried bounds a header or a trailer in a note. More would be sent whole with every version.
	maxCarried = 4 << 10
	// alwaysChecked is the size of payload up to which Split trusts nothing, since checking costs next to nothing.
	alwaysChecked = 32 << 10
)

var errRecipe = errors.New("the recipe is malformed")

// step is one layer of a recipe.
type step struct {
	method int
	note   []byte
}

func (s step) append(recipe []byte) []byte {
	return append(binary.AppendUvarint(recipe, uint64(len(s.note))<<methodBits|uint64(s.method)), s.note...)
}

func readRecipe(recipe []byte) (steps []step, err error) {
	for r := (noteReader{rest: recipe}); len(r.rest) > 0; {
		lead := r.number(len(recipe)<<methodBits | (len(methods) - 1))
		s := step{lead % len(methods), r.bytes(lead >> methodBits)}
		switch {
		case r.failed:
			return nil, errRecipe
		case methods[s.method].name == "":
			return nil, fmt.Errorf("the recipe names layer %d, which this release lacks", s.method)
		case len(steps) == maxLayers:
			return nil, errTooMany
		case s.sealed() && slices.ContainsFunc(steps, step.sealed):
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
	parts := Parts{Payload: file}
	if int64(len(file)) > opts.MaxPayload {
		return parts
	}
	previous, _ := readRecipe(like) // a bad hint is no hint
	var steps []step
	for data := file; len(steps) < maxLayers; previous = previous[min(1, len(previous)):] {
		payload, s, ok := splitOne(data, opts, previous)
		if !ok || s.sealed() && slices.ContainsFunc(steps, step.sealed) ||
			len(steps) > len(parts.Layers) && methods[s.method].name != "zlib" {
			break
		}
		data, steps, opts.MaxPayload = payload, append(steps, s), opts.MaxPayload-int64(len(payload))
		if methods[s.method].overZlib {
			continue
		}
		for _, s := range steps[len(parts.Layers):] {
			parts = Parts{append(parts.Layers, methods[s.method].name), payload, s.append(parts.Recipe)}
		}
	}
	return parts
}

func splitOne(data []byte, opts Options, previous []step) ([]byte, step, bool) {
	for number, m := range methods {
		if m.name == "" || m.keyed && opts.Password == nil {
			continue
		}
		var like []byte
		if len(previous) > 0 && previous[0].method == number {
			like = previous[0].note
		}
		payload, note, ok := m.split(data, opts, like)
		if !ok || int64(len(payload)) > opts.MaxPayload {
			continue
		}
		trusted := like != nil && bytes.Equal(like, note) && len(payload) > alwaysChecked
		if m.checked || trusted || m.rebuilds(data, note, payload, opts) {
			return payload, step{number, note}, true
		}
	}
	return nil, step{}, false
}

func (m method) rebuilds(data, note, payload []byte, opts Options) bool {
	opts.MaxPayload = int64(len(data))
	again, err := m.join(note, payload, opts)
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
		if left -= int64(len(data)); left < 0 {
			return nil, errTooLarge
		}
		if data, err = methods[s.method].join(s.note, data, opts); err != nil {
			return nil, fmt.Errorf("put its %s layer back: %w", methods[s.method].name, err)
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
	for _, s := range steps {
		if file, err = methods[s.method].peel(file, s.note, opts); err != nil {
			return nil, fmt.Errorf("take its %s layer off: %w", methods[s.method].name, err)
		}
		if opts.MaxPayload -= int64(len(file)); opts.MaxPayload < 0 {
			return nil, errTooLarge
		}
	}
	return file, nil
}

func readUsableRecipe(recipe []byte, opts Options) ([]step, error) {
	steps, err := readRecipe(recipe)
	if opts.Password == nil && slices.ContainsFunc(steps, step.keyed) {
		return nil, ErrNoPassword
	}
	return steps, err
}

// sealed steps may cost seconds to stretch a key, so a recipe has at most one.
func (s step) sealed() bool { return s.method <= 1 }

func (s step) keyed() bool { return methods[s.method].keyed }

// Describe returns the layers that a recipe names, and whether one of them needs the password: a cipher, or hmac.
func Describe(recipe []byte) (layers []string, encrypted bool, err error) {
	steps, err := readRecipe(recipe)
	for _, s := range steps {
		layers = append(layers, methods[s.method].name)
	}
	return layers, slices.ContainsFunc(steps, step.keyed), err
}

// payloadOf makes a method's peel of a layer's unwrap.
func payloadOf(unwrap func([]byte, Options) (unwrapped, error)) func([]byte, []byte, Options) ([]byte, error) {
	return func(data, _ []byte, opts Options) ([]byte, error) {
		inner, err := unwrap(data, opts)
		return inner.payload, err
	}
}

// noteOf makes a method's split of an unwrap that writes the note.
func noteOf(unwrap func([]byte, Options) (unwrapped, error)) func([]byte, Options, []byte) ([]byte, []byte, bool) {
	return func(data []byte, opts Options, _ []byte) ([]byte, []byte, bool) {
		inner, err := unwrap(data, opts)
		return inner.payload, inner.note, err == nil && inner.wrap != nil && (!inner.guessed || len(inner.payload) >= minEvidence)
	}
}

// forRecipes drops the options that could make two peers see a file differently.
func (o Options) forRecipes() Options {
	o.ProofOnly, o.Recognise = false, nil
	return o.withDefaults()
}

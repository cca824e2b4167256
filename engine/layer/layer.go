// Package layer takes reversible wrappings off a save, and puts them back. It recognises them by
// content, never by name, and knows nothing of what is inside. Each layer is one file, and one row in table.go.
// Text encodings are in package textenc.
package layer

import (
	"errors"
	"fmt"
	"slices"

	"savescope/engine/memory"
)

const maxLayers = 8

// Options are what unwrapping may need.
type Options struct {
	MaxPayload   int64     // default DefaultMaxPayload
	MaxExpansion int       // default DefaultMaxExpansion
	MaxMemory    int64     // for all decoding in the process; default memory.DefaultLimit
	Password     *Password // nil if there is none
	// ProofOnly leaves a layer on when it has proved the file complete and taking it off would cost a slow key.
	// Such work judges a save, so it is never refused for the memory that other saves hold.
	ProofOnly bool
	// Salvage takes off a broken layer too, as far as it goes. The Stack then has no Err, and its Payload is no save.
	Salvage bool
	// Recognise reports whether a payload is surely of some format. A layer with no signature or checksum
	// of its own is believed only if what is under it, in the end, is. With nil, none is.
	Recognise func(payload []byte) bool
	// Finished is Recognise for a payload that is not cut short. With nil, it is Recognise.
	Finished func(payload []byte) bool
	// Format names a format that is never guessed, and that the payload is to be read as. No layer looks at it.
	Format string

	// Within sets these.
	claim       *memory.Claim
	maxExpanded int64 // what MaxExpansion comes to for this file, in bytes; 0 for no bound

	underXOR bool // a second XOR would only undo the first, or make a longer key of it
}

// unwrapped is what is under one layer.
type unwrapped struct {
	payload []byte
	proved  bool // a checksum holds, and covers all of the data; it counts even with an error
	keyed   bool // its key is the caller's password, and no default or one that was found unaided
	// wrap puts the layer on other content. It is nil if that cannot be done.
	wrap func(payload []byte) ([]byte, error)
	// guessed leaves it to the payload to show that the layer is there. With an error, the payload is what came out
	// before it.
	guessed  bool
	borrowed bool // the payload is a part of the data, and takes no memory
	members  []Member
	// allMembers says that a guessed archive needs more evidence than one member that opens.
	allMembers bool
	note       []byte  // for a recipe, from the layers whose unwrap learns all that it takes
	digest     *Digest // nil for any other layer
}

// memory returns how many bytes it keeps in use.
func (u unwrapped) memory() (size int64) {
	if !u.borrowed {
		size = int64(cap(u.payload))
	} else if u.guessed { // its members are parts of the data too
		return 0
	}
	for _, m := range u.members {
		size += int64(cap(m.Data))
	}
	return size
}

var (
	errOther   = errors.New("not this layer")
	errTooMany = fmt.Errorf("it has more than %d layers", maxLayers)
)

// Why a layer that is whole stays on.
var (
	ErrNoPassword    = errors.New("it is encrypted, and no password was given")
	ErrWrongPassword = errors.New("the password is wrong, or the file was altered")
)

// BrokenError says that a layer which is surely there ends early or fails its checksum.
type BrokenError struct{ Cause string }

func (e *BrokenError) Error() string { return e.Cause }

func endsEarly(name string, data []byte) error {
	return &BrokenError{fmt.Sprintf("%s ends early at byte %d", name, len(data))}
}

// Stack is a file with its layers taken off.
type Stack struct {
	Layers  []string // outermost first
	Payload []byte
	Proved  bool  // a checksum says that the file is complete
	Err     error // why the last of Layers stayed on; Payload is then what it wraps, still wrapped
	// Keyed says that a layer came off under the caller's password, so that the writer must have had it.
	Keyed bool
	// LooksEncrypted says that Payload could be a cipher's output with no signature, which no password at hand opens.
	LooksEncrypted bool
	// Suspect is set when no layer came off, but one with a weak signature looked broken.
	Suspect *Suspect
	// Members are the files of an archive. It is then the last of Layers, and Payload is the archive itself.
	Members []Member
	// Digests describes those of Layers that are one, innermost first.
	Digests []Digest

	wraps []func([]byte) ([]byte, error)
}

// Suspect is a layer that is broken, if it is there. It has too little of a signature to be sure by, as zlib has, and
// no format bears it out.
type Suspect struct {
	Layers []string // outermost first, down to that one
	Cause  string
}

// Member is one file of an archive.
type Member struct {
	Name string
	Data []byte
	// Replace returns the archive with other content in this member, ready for Rewrap.
	Replace func(data []byte) ([]byte, error)
}

// Unwrap takes off every layer that it can. Where a limit keeps one on, the Stack's Err is a *memory.Refusal.
func Unwrap(data []byte, opts Options) (stack Stack) {
	opts.withDefaults().Within(data, func(opts Options) {
		p := peeler{open: unwrapAny, guesses: maxGuesses, waste: opts.MaxPayload}
		stack = p.peel(data, opts, 0)
	})
	return stack
}

// Names lists the kinds of layer, as Stack.Layers names them.
func Names() (names []string) {
	for _, l := range layers {
		names = append(names, l.name)
	}
	return names
}

// Rewrap puts the same layers on another payload.
func (s Stack) Rewrap(payload []byte) (data []byte, err error) {
	if err := s.CannotRewrap(); err != nil {
		return nil, err
	}
	data = payload
	for i, wrap := range slices.Backward(s.wraps) {
		data, err = wrap(data)
		if err != nil && s.Layers[i] == outerName {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("put its %s layer back: %w", s.Layers[i], err)
		}
	}
	return data, nil
}

func (o Options) withDefaults() Options {
	o.MaxPayload = o.PayloadLimit()
	if o.Recognise == nil {
		o.Recognise = func([]byte) bool { return false }
	}
	if o.Finished == nil {
		o.Finished = o.Recognise
	}
	return o
}

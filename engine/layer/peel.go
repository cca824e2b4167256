package layer

import (
	"cmp"
	"errors"
)

const (
	maxGuesses = 64 // that are followed up for one file

	// A few bytes can look like anything. These many must come out of a guessed layer, or of one that fails.
	minEvidence       = 6
	minFailedEvidence = 16
)

// openFunc tries one kind of layer on data that lies under depth others. It returns false to have the next kind tried.
// With true and an error, the layer is there and stays on.
type openFunc func(l *layer, data []byte, opts Options, depth int) (inner unwrapped, found bool, err error)

// peeler takes layers off depth first, and backs out of guesses that lead nowhere. Unwrap, Split and Peel all use it,
// and differ only in their openFunc.
type peeler struct {
	open    openFunc
	guesses int   // that may still be followed up
	waste   int64 // what dropped guesses may still unwrap to
}

// unwrapAny is the openFunc of Unwrap.
func unwrapAny(l *layer, data []byte, opts Options, _ int) (unwrapped, bool, error) {
	inUse := opts.claim.Taken()
	inner, err := l.unwrap(data, opts)
	opts.claim.DropTo(inUse + inner.memory())
	return inner, !errors.Is(err, errOther), err
}

// peel returns the layers of data, which lies under depth others.
func (p *peeler) peel(data []byte, opts Options, depth int) Stack {
	encrypted := false
	var suspect *Suspect
	inUse := opts.claim.Taken()
	for i := range layers {
		l := &layers[i]
		inner, found, err := p.open(l, data, opts, depth)
		if !found {
			continue
		}
		mayBeFollowed := inner.wrap == nil && !inner.proved || inner.members != nil || l.readsDigits // by a digest
		if err == nil && mayBeFollowed {
			if outer, found, _ := p.open(&digestLayer, data, opts, depth); found {
				opts.claim.DropTo(inUse)
				l, inner = &digestLayer, outer
			}
		}
		left := opts
		if !inner.borrowed {
			left.MaxPayload -= int64(len(inner.payload))
			if left.MaxPayload < 0 {
				left.MaxPayload, err = 0, errTooLarge
			}
		}
		under := Stack{Payload: data, Members: inner.members}
		if inner.guessed {
			var believed bool
			if under, believed = p.follow(l, inner, err != nil, left, depth); !believed {
				opts.claim.DropTo(inUse)
				encrypted = encrypted || err == nil && l.over == "" && under.LooksEncrypted
				suspect = cmp.Or(suspect, suspectOf(l, err, under))
				p.waste -= opts.MaxPayload - left.MaxPayload
				if p.waste < 0 || p.guesses <= 0 {
					break
				}
				continue
			}
		}
		if opts.Salvage && len(inner.payload) > 0 && errors.As(err, new(*BrokenError)) {
			err = nil
		}
		if depth >= maxLayers {
			err = errTooMany
		}
		if err != nil {
			under = Stack{Payload: data, Err: err}
			opts.claim.DropTo(inUse)
		} else if !inner.guessed && inner.members == nil {
			under = p.peel(inner.payload, left, depth+1)
		}
		under.Layers = append([]string{l.name}, under.Layers...)
		under.wraps = append([]func([]byte) ([]byte, error){inner.wrap}, under.wraps...)
		if inner.digest != nil {
			under.Digests = append(under.Digests, *inner.digest)
		}
		under.Keyed = under.Keyed || inner.keyed && err == nil
		under.Proved, under.Suspect = under.Proved || inner.proved, nil
		return under
	}
	encrypted = encrypted || looksEncrypted(data) && !startsZlib(data)
	return Stack{Payload: data, Suspect: suspect, LooksEncrypted: encrypted}
}

// suspectOf returns what a dropped guess, and its fault, leave in doubt.
func suspectOf(l *layer, fault error, under Stack) *Suspect {
	if broken, ok := errors.AsType[*BrokenError](fault); ok && l.weakSignature {
		return &Suspect{[]string{l.name}, broken.Cause}
	}
	if under.Suspect != nil {
		return &Suspect{append([]string{l.name}, under.Suspect.Layers...), under.Suspect.Cause}
	}
	return nil
}

// follow unwraps what came out of a guessed layer, and reports whether that bears the guess out.
func (p *peeler) follow(l *layer, inner unwrapped, failed bool, opts Options, depth int) (Stack, bool) {
	payload := inner.payload
	if len(payload) < minEvidence || failed && len(payload) < minFailedEvidence || p.guesses <= 0 {
		return Stack{}, false
	}
	p.guesses--
	if inner.members != nil {
		return Stack{Payload: payload, Members: inner.members}, p.followParts(inner, opts, depth)
	} else if l.name == xorName {
		return p.followXOR(payload, opts, depth)
	}
	under := p.peel(payload, opts, depth+1)
	switch {
	case l.over == "":
		// A format with no signature takes a little noise for its own now and then, which must not become damage.
		return under, len(under.Layers) > 0 || (!failed || !looksRandom(payload)) && opts.Recognise(payload)
	case len(under.Layers) == 0 || under.Layers[0] != l.over:
		return under, false
	}
	// A stream with other bytes on both sides, as in a PNG, is only a part of some other format.
	return under, under.Proved || under.Err != nil || len(under.Layers) > 1 || opts.Recognise(under.Payload)
}

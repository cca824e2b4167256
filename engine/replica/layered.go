package replica

import (
	"time"

	"savescope/engine/delta"
)

const (
	// rebuildRate is about how many bytes of a compressed file a peer can make anew in a second.
	rebuildRate = 8 << 20
	// unnoticed is a delay that fewer bytes are always worth.
	unnoticed = 2 * time.Millisecond
	// maxMisses is how many layered diffs of a slot in a row may fail before no more are tried on that link.
	maxMisses = 3
)

// quickerWhole reports whether sending own bytes of a file takes less time than rebuilding it would.
func quickerWhole(own, size int, rate float64) bool {
	return rate > 0 && float64(own)/rate+unnoticed.Seconds() < float64(max(own, size/8))/rebuildRate
}

// underLayers returns a diff of the payloads, if that beats sending so many of the file's own bytes.
// Otherwise it may say why not.
func (enc encoder) underLayers(slot string, p pair, own, misses int) (patch Patch, whyNot string) {
	rate, mutual := enc.conn.meter.rate(), enc.password.isMutual()
	switch policy := enc.conn.settings.LayerDiffs; {
	case policy == Never, !enc.conn.hello.reads(encodingLayered):
		return Patch{}, ""
	case misses >= maxMisses:
		return Patch{}, "own bytes: the peer cannot rebuild its layers"
	case policy == Auto && quickerWhole(own, len(p.data), rate):
		if own*2 > len(p.data) {
			whyNot = "own bytes: quicker on this link"
		}
		return Patch{}, whyNot
	}
	codec := delta.Layered{Options: enc.conn.settings.Layers}
	if !mutual {
		codec.Options.Password = nil
	}
	patch, fits := enc.conn.patches.latest(slot, encodingLayered, p)
	last, err := delta.ReadLayered(patch.Bytes) // with an error, none has been made
	if err == nil && misses == 0 {
		codec.Like = last.Recipe
	}
	if !fits || codec.Like == nil || last.Encrypted != mutual {
		bytes, _ := codec.Diff(p.baseData, p.data)
		patch = Patch{Base: p.base, Encoding: encodingLayered, Bytes: bytes}
		enc.conn.patches.keep(slot, patch, p.target)
	}
	if len(patch.Bytes) == 0 || len(patch.Bytes) >= own {
		return Patch{}, ""
	}
	return patch, ""
}

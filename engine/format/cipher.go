package format

import (
	"slices"
	"strings"

	"savescope/engine/layer"
)

// Decrypted reports whether a cipher was taken off the file, even one under a default password.
func (v Verdict) Decrypted() bool {
	opened := v.Layers
	if v.Wrapped && len(opened) > 0 {
		opened = opened[:len(opened)-1]
	}
	return slices.ContainsFunc(opened, layer.IsCipher)
}

// Unencrypted reports whether the file surely has no cipher around any part of it. That is false for a file or a member
// that is not decoded, or only as lines, since it may be a cipher's output.
func (d *Document) Unencrypted() bool {
	for i := range d.members {
		if !d.members[i].Unencrypted() && !d.members[i].Picture() {
			return false
		}
	}
	return d.Fields() != nil && !d.Decrypted()
}

// finished reports whether a payload is surely of some format, and not broken. A guessed key must give that.
func (o *opener) finished(payload []byte) bool {
	if !o.recognise(payload) {
		return false
	}
	doc := Document{Payload: payload}
	o.chooseFormat(&doc)
	return doc.Proof != Broken
}

// Picture reports whether the file is a PNG or a JPEG, as a save's thumbnail is. It can look like a cipher.
func (d *Document) Picture() bool {
	const png, jpeg = "89504e470d0a1a0a", "ffd8ffe0" // in hex, as Start is
	return len(d.Layers) == 0 && (strings.HasPrefix(d.Start, png) || strings.HasPrefix(d.Start, jpeg))
}

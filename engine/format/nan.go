package format

import (
	"bytes"
	"slices"

	"savescope/engine/layer"
)

// MayHoldNaN reports whether a file's tree could have a NaN, without building it.
func MayHoldNaN(data []byte, opts layer.Options) bool {
	doc := check(data, opts)
	spellings := rowNamed(doc.Format).nanSpellings
	isSpelled := func(word string) bool { return bytes.Contains(doc.Payload, []byte(word)) }
	switch {
	case doc.Format == Binary:
		hasOne := func(f row) bool { return slices.ContainsFunc(f.nanSpellings, isSpelled) }
		return doc.Wrapped || doc.Locked || doc.stack.Members != nil || slices.ContainsFunc(fallbacks, hasOne)
	case spellings == nil, bytes.IndexByte(doc.Payload, 0) >= 0:
		return true
	}
	return slices.ContainsFunc(spellings, isSpelled)
}

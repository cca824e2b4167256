package format

import (
	"bytes"
	"slices"

	"savescope/engine/layer"
)

// MayHoldNaN reports whether a file's tree could have a NaN, without building it.
func MayHoldNaN(data []byte, opts layer.Options) bool {
	doc := glance(data, opts)
	switch {
	case doc.Format == Binary:
		return doc.Wrapped || doc.Locked || doc.stack.Members != nil
	case doc.Format != "json", bytes.IndexByte(doc.Payload, 0) >= 0:
		return true
	}
	spellings := []string{"NaN", "nan", "NAN", "Nan", "1.#"}
	return slices.ContainsFunc(spellings, func(word string) bool { return bytes.Contains(doc.Payload, []byte(word)) })
}

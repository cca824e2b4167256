package layer

import (
	"fmt"
	"slices"
)

// outerName stands for a wrapping that is no layer of ours.
const outerName = ""

// Under returns the Stack with one more wrapping around it, which the caller has taken off and knows how to put back.
// Rewrap returns its error as it is.
func (s Stack) Under(wrap func([]byte) ([]byte, error)) Stack {
	s.Layers = slices.Concat([]string{outerName}, s.Layers)
	s.wraps = slices.Concat([]func([]byte) ([]byte, error){wrap}, s.wraps)
	return s
}

// SealingOf returns what the header of a sound sealed file says of its body.
func SealingOf(file []byte) (_ Sealing, sealed bool) {
	if !IsSealed(file) {
		return 0, false
	}
	h, err := readHeader(file)
	return h.Sealing, err == nil
}

// CannotRewrap returns the error that Rewrap would give for any payload, or nil.
func (s Stack) CannotRewrap() error {
	for i, wrap := range s.wraps {
		if wrap == nil {
			return fmt.Errorf("its %s layer cannot be put back", s.Layers[i])
		}
	}
	return s.Err
}

package engine

import (
	"savescope/engine/format"
	"savescope/engine/layer"
)

// LayerOptions returns what opening a save under this config needs. The password may be nil.
func (c Config) LayerOptions(password *layer.Password) layer.Options {
	return layer.Options{
		MaxPayload: c.MaxPayloadSize.Bytes, MaxExpansion: c.MaxExpansion, MaxMemory: c.MaxMemory.Bytes,
		Password: password, Recognise: format.Recognise,
	}
}

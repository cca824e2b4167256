package inspect

import (
	"bytes"
	"fmt"

	"savescope/engine/delta"
	"savescope/engine/layer"
)

// DeltaSizes says how many bytes it takes to send a save in each way. Each is the length of an envelope's payload.
type DeltaSizes struct {
	Size       int      `json:"size"`
	Snapshot   int      `json:"snapshot_bytes"`
	Delta      int      `json:"delta_bytes"`      // the smaller of Own and the one under Layers
	Own        int      `json:"own_bytes"`        // a delta of the files as they are
	Positional int      `json:"positional_bytes"` // Size, where that codec gives up
	Layers     []string `json:"layers"`
}

// MeasureDeltas encodes a target as a snapshot and as each kind of delta from a base, and checks each delta.
func MeasureDeltas(base, target []byte, opts layer.Options) (s DeltaSizes, err error) {
	s.Size, s.Snapshot = len(target), min(len(target), len(delta.Compress(target)))
	if bytes.Equal(base, target) {
		return s, nil
	}
	own, err := checkedDelta(delta.CopyInsert{}, base, target)
	if err != nil {
		return s, err
	}
	s.Own, s.Delta, s.Positional = len(own), len(own), len(target)
	if positional, err := checkedDelta(delta.Positional{}, base, target); err != nil {
		return s, err
	} else if positional != nil {
		s.Positional = len(positional)
	}
	layered, err := checkedDelta(delta.Layered{Options: opts}, base, target)
	if err != nil || layered == nil || len(layered) >= len(own) {
		return s, err
	}
	head, err := delta.ReadLayered(layered)
	s.Delta, s.Layers = len(layered), head.Layers
	return s, err
}

// checkedDelta returns a delta that has been seen to give the target, or nil if the codec gives up.
func checkedDelta(codec delta.Codec, base, target []byte) ([]byte, error) {
	patch, ok := codec.Diff(base, target)
	if !ok {
		return nil, nil
	}
	rebuilt, err := codec.Apply(base, patch, int64(len(target)))
	if err != nil {
		return nil, fmt.Errorf("the %s delta does not apply: %w", codec.Name(), err)
	} else if !bytes.Equal(rebuilt, target) {
		return nil, fmt.Errorf("the %s delta gives other bytes", codec.Name())
	}
	return patch, nil
}

package pairing

import (
	"slices"

	"savescope/engine/config"
	"savescope/quictransport"
)

// AddPeers returns a config's list of peers with more entries. An id keeps one entry, and a known address stays unless
// another is given.
func AddPeers(known, added []string) ([]string, error) {
	known = slices.Clone(known)
	for _, text := range added {
		peer, err := quictransport.ParsePeer(text)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(known, func(entry string) bool {
			other, err := quictransport.ParsePeer(entry)
			return err == nil && other.ID == peer.ID
		})
		if i < 0 {
			known = append(known, peer.String())
		} else if peer.Address != "" {
			known[i] = peer.String()
		}
	}
	return known, nil
}

// SamePeer reports whether two entries have the same id, whatever their addresses.
func SamePeer(a, b string) bool {
	first, firstErr := quictransport.ParsePeer(a)
	second, secondErr := quictransport.ParsePeer(b)
	return firstErr == nil && secondErr == nil && first.ID == second.ID
}

// entriesOf returns a peer's entries in a config, as they are written there.
func entriesOf(cfg config.Config, id quictransport.ID) []string {
	return slices.DeleteFunc(slices.Clone(cfg.Peers), func(entry string) bool {
		peer, err := quictransport.ParsePeer(entry)
		return err != nil || peer.ID != id
	})
}

func removePeer(cfg config.Config, id quictransport.ID) (edits []config.Setting) {
	for _, entry := range entriesOf(cfg, id) {
		edits = append(edits, config.ListEdit("peers", entry, false))
	}
	return edits
}

package cli

import (
	"fmt"
	"slices"

	"savescope/engine/config"
	"savescope/quictransport/pairing"
)

// listEdits returns the changes that add the entries in a value to a list, or remove them.
func listEdits(cfg config.Config, key config.Key, value string, add bool) (edits []config.Setting, err error) {
	if !key.IsList() {
		return nil, usage("%s is not a list; leave out --add and --remove", key.Name)
	}
	items, err := key.ParseItems(value)
	if err != nil {
		return nil, UsageError{err}
	}
	if len(items) == 0 {
		return nil, usage("VALUE has no entries")
	}
	has := key.Items(cfg)
	if key.Name == "peers" && add { // a peer has one entry, whose address may change
		if items, err = pairing.AddPeers(has, items); err != nil {
			return nil, UsageError{err}
		}
		for _, entry := range without(has, items) {
			edits = append(edits, config.ListEdit(key.Name, entry, false))
		}
		items = without(items, has)
	}
	for _, item := range items {
		if !add {
			i := slices.IndexFunc(has, func(entry string) bool { return namesEntry(key, item, entry) })
			if i < 0 {
				return nil, fmt.Errorf("%s has no entry %s; give one of %s", key.Name, item, key.Get(cfg))
			}
			item = has[i]
		}
		edits = append(edits, config.ListEdit(key.Name, item, add))
	}
	return edits, nil
}

// namesEntry reports whether a typed item means an entry of a list. A peer's id alone is enough.
func namesEntry(key config.Key, item, entry string) bool {
	return item == entry || key.Name == "peers" && pairing.SamePeer(item, entry)
}

// dropped returns the entries of a list that one config has and the next lacks.
func dropped(key config.Key, old, next config.Config) []string {
	return without(key.Items(old), key.Items(next))
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(entry string) bool { return slices.Contains(others, entry) })
}

package detail

import (
	"savescope/engine/api"
	"savescope/engine/delta"
	"savescope/engine/inspect"
	"savescope/engine/tree"
)

// versionPair names what to open, and what to compare it with if that is not the good version before it.
type versionPair struct{ after, before api.Source }

// openVersion is a version, compared with the good one before it. It is never changed once made.
type openVersion struct {
	versionPair
	info               api.Version
	inspect.Comparison            // It lacks the changes that are muted.
	upToCut            *tree.Node // What can be read of a save that is cut short, and so has no tree.
	muted              tree.Patterns
	marks              map[*tree.Node]mark
	ranges             []delta.Span
	err                error
}

// mark says whether a value in the tree has changed.
type mark uint8

const (
	unmarked mark = iota
	changedInside
	changed
	added
)

// loadVersion opens and compares two versions. It reuses any save that the last one has open.
func loadVersion(reader inspect.Reader, want versionPair, last *openVersion) *openVersion {
	o := &openVersion{versionPair: want}
	o.err = o.load(reader, last)
	if o.ByField() {
		o.marks = map[*tree.Node]mark{}
		for _, c := range o.Changes {
			o.marks[c.At] = changed
			if c.Op == tree.Add {
				o.marks[c.At] = added
			}
		}
		o.markAncestors(o.After.Tree)
	}
	return o
}

func (o *openVersion) load(reader inspect.Reader, last *openVersion) error {
	cfg, err := reader.Node.Config()
	if err != nil {
		return err
	}
	history, err := reader.Node.History(o.after.Slot)
	if err != nil {
		return err
	}
	if o.info, err = history.Find(o.after.Version); err != nil {
		return err
	}
	fetch := func(source api.Source) (*inspect.Save, error) {
		if last != nil {
			for _, save := range []*inspect.Save{last.After, last.Before} {
				if save != nil && save.Name == source.String() {
					return save, nil
				}
			}
		}
		return reader.Fetch(source)
	}
	after, err := fetch(o.after)
	if err != nil {
		return err
	}
	var before *inspect.Save
	against := o.before
	if v, ok := inspect.Previous(history, o.info.Version); ok && against.Slot == "" {
		against = inspect.Version(o.after.Slot, v.Version)
	}
	if against.Slot != "" {
		if before, err = fetch(against); err != nil {
			return err
		}
	}
	o.Comparison, o.muted = inspect.Compare(before, after).Mute(cfg.Mute), tree.NewPatterns(cfg.Mute...)
	o.upToCut = after.UpToCut()
	o.ranges, err = o.Ranges()
	return err
}

func (o *openVersion) markAncestors(n *tree.Node) bool {
	inside := false
	for i := range n.Children {
		inside = o.markAncestors(&n.Children[i]) || inside
	}
	if _, marked := o.marks[n]; marked {
		return true
	} else if inside {
		o.marks[n] = changedInside
	}
	return inside
}

// lacksRoom reports whether a save was refused only because other saves are in memory.
func (o *openVersion) lacksRoom() bool {
	for _, save := range []*inspect.Save{o.After, o.Before} {
		if save != nil && save.Refusal != nil && save.Refusal.Crowded {
			return true
		}
	}
	return false
}

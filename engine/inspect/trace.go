package inspect

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"savescope/engine/api"
	"savescope/engine/tree"
)

// Point is a field in one version.
type Point struct {
	api.Version
	Value *tree.Node // nil if there is none. It keeps the whole save in memory
	Why   string     // why there is none: "absent" if the save is sound and lacks the field
	Near  error      // for an absent field, what the save has instead
}

// Absent is a Point's Why when the save lacks the field.
const Absent = "absent"

// Timeline returns the versions that have been in the slot itself.
func Timeline(h api.History) []api.Version {
	return slices.DeleteFunc(slices.Clone(h.Versions), func(v api.Version) bool { return !v.InSlot })
}

// Trace gives a field's value in each of some versions, in their order, until visit returns an error.
// It fetches one at a time, since each is built on the one before, and decodes several at once.
func (r Reader) Trace(slot string, versions []api.Version, field tree.Field, visit func(Point) error) error {
	return r.trace(slot, versions, tracedField{field: field}, visit)
}

// TracePath is Trace for a field as it was written, which lets it pass over most of a JSON save.
func (r Reader) TracePath(slot string, versions []api.Version, path string, visit func(Point) error) error {
	field, err := tree.ParseField(path)
	if err != nil {
		return err
	}
	return r.trace(slot, versions, tracedField{field, path}, visit)
}

// tracedField is a field, and its text if that is known.
type tracedField struct {
	field tree.Field
	path  string
}

func (r Reader) trace(slot string, versions []api.Version, field tracedField, visit func(Point) error) error {
	o, err := r.Opener()
	var ahead []chan Point
	for ; err == nil && len(versions)+len(ahead) > 0; ahead = ahead[1:] {
		for ; len(versions) > 0 && len(ahead) <= min(runtime.GOMAXPROCS(0), 4); versions = versions[1:] {
			point, found := Point{Version: versions[0]}, make(chan Point, 1)
			source := Version(slot, point.Version.Version)
			data, err := r.Node.Content(source)
			if errors.Is(err, api.ErrClosed) || errors.Is(err, context.Canceled) {
				return err
			}
			ahead = append(ahead, found)
			go func() {
				switch {
				case point.Deleted:
					point.Why = "deleted"
				case err != nil:
					point.Why = err.Error()
				default:
					point.find(o, source, data, field)
				}
				found <- point
			}()
		}
		err = visit(<-ahead[0])
	}
	return err
}

func (p *Point) find(o Opener, source api.Source, data []byte, f tracedField) {
	s := o.Open(source.Slot, source.String(), data)
	p.Value, p.Near = valueIn(s.Tree, f.field)
	if s.Tree == nil {
		p.Why = s.Unreadable()
	}
	switch {
	case p.Value != nil:
	case p.Damaged:
		p.Why, p.Near = "damaged: "+p.Cause, nil
	case p.Near != nil:
		p.Why = Absent
	}
}

func valueIn(root *tree.Node, field tree.Field) (*tree.Node, error) {
	if root == nil {
		return nil, nil
	}
	trail, err := root.Find(field)
	if err != nil {
		return nil, err
	}
	return root.At(trail), nil
}

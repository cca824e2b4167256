package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// ClashError names the fields that both sides of a merge changed.
type ClashError struct{ Paths []string }

func (e *ClashError) Error() string {
	const shown = 10
	text := strings.Join(e.Paths[:min(len(e.Paths), shown)], ", ")
	if more := len(e.Paths) - shown; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return "both sides changed " + text
}

// Merge returns a file with both saves' changes to their ancestor: ours, edited to have the values that theirs has
// changed. It knows nothing of checksums; package checksum does.
func Merge(base, ours, theirs *Document) ([]byte, error) {
	base, ours, theirs = base.Like(ours, theirs), ours.Like(base, theirs), theirs.Like(base, ours)
	if err := Mergeable(base, ours, theirs); err != nil {
		return nil, err
	}
	plan, clashes := tree.Merge(base.Tree, ours.Tree, theirs.Tree)
	if len(clashes) > 0 {
		return nil, &ClashError{clashes}
	}
	payload, err := MergePayloads(plan, ours, theirs)
	if err != nil {
		return nil, err
	}
	return ours.Rewrap(payload)
}

// Like returns the document in the format of other versions of its save, if that reads it too. One version of an INI
// file may happen to be TOML.
func (d *Document) Like(versions ...*Document) *Document {
	i := slices.IndexFunc(versions, func(other *Document) bool { return other.Format != d.Format })
	if i < 0 || d.Tree == nil || !d.Lenient() || !versions[i].Lenient() {
		return d
	}
	like := openWith(opener{notAs: d.Format}, d.Payload, d.limits)
	if like.Kind() != versions[i].Format || like.Tree == nil || like.Cause != "" {
		return d
	}
	like.stack, like.Layers = d.stack, d.Layers
	return &like
}

// Mergeable says why the saves are not of a kind that can be merged.
func Mergeable(base, ours, theirs *Document) error {
	for _, d := range []*Document{ours, theirs, base} {
		switch {
		case d.Tree == nil || d.Cause != "" && (d.text || !d.ended): // a game never reads past a binary save
			kind := strings.TrimSuffix(d.Kind()+": "+d.Cause, ": ")
			return fmt.Errorf("only saves that open whole can be merged, and one is %s", kind)
		case d.Format != ours.Format:
			return fmt.Errorf("only saves of one format can be merged, and these are %s and %s", ours.Format, d.Format)
		}
	}
	return ours.NotEditable()
}

// MergePayloads puts a payload together from two saves that are Mergeable. Where their changes cannot be made in ours,
// as when they have added an object that others share, it makes ours in theirs.
func MergePayloads(plan tree.Merged, ours, theirs *Document) ([]byte, error) {
	payload, err := mergeInto(plan, ours, theirs)
	if err == nil || textenc.Detect(ours.Payload).Mark != textenc.Detect(theirs.Payload).Mark {
		return payload, err
	}
	if payload, otherErr := mergeInto(plan.Mirrored(), theirs, ours); otherErr == nil {
		return payload, nil
	}
	return nil, err
}

func mergeInto(plan tree.Merged, ours, theirs *Document) ([]byte, error) {
	steps, err := plan.Steps(ours.Tree, theirs.Tree)
	if err != nil {
		return nil, err
	}
	sides := [2]*Document{tree.Ours: ours, tree.Theirs: theirs}
	ops := map[tree.Op]Op{tree.Modify: Set, tree.Add: Add, tree.Remove: Remove}
	var changes []change
	for _, s := range steps {
		other := location{sides[s.Side], s.From}
		changes = append(changes, change{Op: ops[s.Op], At: s.At, Key: s.Key, Before: s.Before, other: other})
	}
	merged, err := ours.changed(changes)
	if place, ok := errors.AsType[*edit.PlaceError](err); ok {
		path := cmp.Or(ours.Tree.PathOf(place.At), "the save")
		return nil, fmt.Errorf("their change to %s cannot be made in ours: %w", path, place.Err)
	}
	return merged.Data, err
}

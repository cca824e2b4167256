package format

import (
	"errors"
	"fmt"
	"strings"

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

// Merge returns a file with both saves' changes to their ancestor. Every value keeps its own bytes,
// and the file gets ours' encoding and layers. It knows nothing of checksums; package checksum does.
func Merge(base, ours, theirs *Document) ([]byte, error) {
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

// Mergeable says why the saves are not of a kind that can be merged.
func Mergeable(base, ours, theirs *Document) error {
	for _, d := range []*Document{ours, theirs, base} {
		if rowNamed(d.Format).merge == nil || d.Format != ours.Format || d.Tree == nil || d.Cause != "" {
			kind := strings.TrimSuffix(d.Kind()+": "+d.Cause, ": ")
			return fmt.Errorf("only whole JSON saves can be merged, and one is %s", kind)
		}
	}
	return nil
}

// MergePayloads puts a payload together from two saves that are Mergeable.
func MergePayloads(plan tree.Merged, ours, theirs *Document) ([]byte, error) {
	if ours.members != nil || theirs.members != nil {
		return nil, errors.New("the members of an archive cannot be merged")
	}
	return rowNamed(ours.Format).merge(plan, ours.Payload, theirs.Payload)
}

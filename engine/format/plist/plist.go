// Package plist reads and edits Apple's property lists, as XML and in binary. Unity keeps PlayerPrefs in one on macOS
// and iOS. It knows nothing of layers or of other formats.
package plist

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/loose"
	"savescope/engine/tree"
)

// The forms of a span, which are the types of a property list.
const (
	formNull = iota
	formBool
	formInteger
	formFloat // of 32 bits
	formReal
	formDate
	formData
	formString
	formUID // shows as {"CF$UID": n}, which is how XML has it
	formArray
	formSet
	formDict
)

const uidKey = "CF$UID"

var naturalForms = [...]uint8{
	tree.Null: formNull, tree.Bool: formBool, tree.Number: formReal, tree.String: formString,
	tree.Object: formDict, tree.List: formArray, tree.Bytes: formData,
}

func formOf(src *edit.Source, n *tree.Node) uint8 {
	span, _ := src.Spans.Of(n) // every value has one
	return span.Form
}

// formFor returns the type of a typed value: that of another value, or its own if that is nil.
func formFor(src *edit.Source, v edit.Value, like *tree.Node) (uint8, error) {
	switch {
	case like != nil && like.Branch() && v.Node.Kind != like.Kind:
		return 0, edit.ErrHasFields
	case like != nil && like.Kind != tree.Null:
		return formOf(src, like), nil
	case v.Node.Kind == tree.Null:
		return 0, errors.New("a property list has no null")
	case v.IsInteger():
		return formInteger, nil
	}
	return naturalForms[v.Node.Kind], nil
}

// exampleFor returns the child of an object or a list that shows the type of a typed value's child, or nil.
func exampleFor(child, like *tree.Node) *tree.Node {
	if like == nil {
		return nil
	}
	example := like.Child(child.Key)
	if like.Kind == tree.List {
		example = loose.Alike(like, edit.Addition{})
	}
	if example == nil || example.Kind != child.Kind {
		return nil
	}
	return example
}

// integer returns a whole number that either type of 64 bits holds.
func integer(v edit.Value) (*big.Int, error) {
	n, ok := v.Whole()
	if !ok || !n.IsInt64() && !n.IsUint64() {
		const least, most = int64(math.MinInt64), uint64(math.MaxUint64)
		return nil, fmt.Errorf("it is a whole number from %d to %d, and %s is not one", least, most, v)
	}
	return n, nil
}

func date(v edit.Value) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout, v.Node.Text); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("it is a time such as 2024-12-31T23:59:00Z, and %s is not one", v)
}

// keepsPlaces refuses to move the objects of NSKeyedArchiver, which refer to each other by their positions.
func keepsPlaces(parent *tree.Node, change edit.Children) error {
	appends := len(change.Remove) == 0 && (len(change.Add) == 0 || change.Add[0].Before >= len(parent.Children))
	if parent.Key == "$objects" && parent.Kind == tree.List && !appends {
		return errors.New("its objects refer to each other by position, so one can only be added at the end")
	}
	return nil
}

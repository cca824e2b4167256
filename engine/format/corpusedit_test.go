package format_test

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// realSave is a save of the corpus that is being edited.
type realSave struct {
	*testing.T
	doc  *format.Document
	opts layer.Options
}

func optionsFor(save testkit.RealSave) (opts layer.Options) {
	if rest, ok := strings.CutPrefix(save.Note, "password "); ok {
		opts.Password = layer.NewPassword(strings.Fields(rest)[0])
	}
	return opts
}

// storedValues lists the values that a game reads. Keys that start with $ are ours, or a serializer's.
func storedValues(n *tree.Node, at tree.Trail) (trails []tree.Trail) {
	isOurs := strings.HasPrefix(n.Key, "$") && (!n.Branch() || n.Key == "$header")
	if isOurs || n.Kind == tree.Null || n.Primary { // another key would move its row
		return nil
	}
	if !n.Branch() {
		return []tree.Trail{slices.Clone(at)}
	}
	for i := range n.Children {
		trails = append(trails, storedValues(&n.Children[i], append(at, i))...)
	}
	return trails
}

// otherValue returns what a user might type in place of a value.
func otherValue(n *tree.Node) string {
	_, notDate := time.Parse("2006", n.Text[:min(len(n.Text), 4)])
	_, notHex := hex.DecodeString(strings.NewReplacer("-", "", ":", "", ".", "").Replace(n.Text))
	switch {
	case n.Kind == tree.Bool:
		return strconv.FormatBool(!strings.EqualFold(n.Text, "true"))
	case n.Kind == tree.Number && slices.Contains([]string{"7", "7.0"}, n.Text):
		return "8"
	case n.Kind == tree.Number:
		return "7"
	case n.Kind == tree.Bytes:
		return hex.EncodeToString([]byte(n.Text)) + "0a0b0c0d"
	case strings.HasPrefix(n.Text, "$iref:"):
		return "$iref:0"
	case strings.HasPrefix(n.Text, "ExtResource("):
		return "null"
	case len(n.Text) >= 8 && (notDate == nil || notHex == nil): // a date, a duration or a GUID
		digit := strings.IndexAny(n.Text[1:], "0123456789") + 1
		return n.Text[:digit] + string(n.Text[digit]^1) + n.Text[digit+1:]
	}
	return n.Text + "x"
}

func (s realSave) open(data []byte) *format.Document { return new(format.Open(data, s.opts)) }

// shown returns a value as a user sees it.
func shown(n *tree.Node) string {
	if n.Kind == tree.Bytes {
		return hex.EncodeToString([]byte(n.Text))
	}
	return n.Text
}

func (s realSave) setsToItself(at tree.Trail) {
	same, err := s.doc.Set(at, shown(s.doc.Tree.At(at)))
	if err != nil || !bytes.Equal(s.open(same).Payload, s.doc.Payload) {
		s.Errorf("setting %s to itself changes the payload (%v)", s.doc.Tree.PathOf(at), err)
	}
}

// setsAlone gives one value another, and returns the save if nothing else has changed.
func (s realSave) setsAlone(at tree.Trail) *format.Document {
	old, path := s.doc.Tree.At(at), s.doc.Tree.PathOf(at)
	data, err := s.doc.Set(at, otherValue(old))
	if err != nil {
		s.Errorf("set %s from %s: %v", path, old.Summary(40), err)
		return nil
	}
	after := s.open(data)
	if after.Kind() != s.doc.Kind() || after.Proof != s.doc.Proof || after.Tree == nil {
		s.Errorf("set %s: %+v has become %+v", path, s.doc.Verdict, after.Verdict)
		return nil
	}
	if changed := changedValues(s.doc.Tree, after.Tree); len(changed) != 1 || changed[0] != old {
		s.Errorf("set %s: %d values have changed: %v", path, len(changed), tree.Diff(s.doc.Tree, after.Tree))
		return nil
	}
	return after
}

// undoes sets a value back, which must give the same bytes. It does not where a string was shared with other fields.
func (s realSave) undoes(edited *format.Document, at tree.Trail) {
	undone, err := edited.Set(at, shown(s.doc.Tree.At(at)))
	if err != nil {
		s.Errorf("set %s back: %v", s.doc.Tree.PathOf(at), err)
	} else if s.doc.Tree.At(at).Kind != tree.String && !samePayloads(s.open(undone), s.doc) {
		s.Errorf("set %s: other bytes have changed", s.doc.Tree.PathOf(at))
	}
}

// samePayloads passes over a database, which counts its changes.
func samePayloads(a, b *format.Document) bool {
	if a.Members() == nil {
		return a.Format == "sqlite" || bytes.Equal(a.Payload, b.Payload)
	}
	sameMember := func(x, y format.Member) bool { return samePayloads(x.Document, y.Document) }
	return slices.EqualFunc(a.Members(), b.Members(), sameMember)
}

// changedValues compares two trees place by place.
func changedValues(before, after *tree.Node) (changed []*tree.Node) {
	if before.Text != after.Text || before.Key != after.Key || len(before.Children) != len(after.Children) {
		return []*tree.Node{before}
	}
	for i := range before.Children {
		changed = append(changed, changedValues(&before.Children[i], &after.Children[i])...)
	}
	return changed
}

// merges joins two edits, unless they are to one value, such as a vector.
func (s realSave) merges(ours, theirs *format.Document) {
	if _, clashes := tree.Merge(s.doc.Tree, ours.Tree, theirs.Tree); clashes != nil {
		return
	}
	data, err := format.Merge(s.doc, ours, theirs)
	if err != nil {
		s.Errorf("merge %v: %v", tree.Diff(s.doc.Tree, theirs.Tree), err)
		return
	}
	merged := s.open(data).Tree
	if len(changedValues(ours.Tree, merged)) != 1 || len(changedValues(theirs.Tree, merged)) != 1 {
		s.Errorf("the merge has changed %v", tree.Diff(s.doc.Tree, merged))
	}
}

func TestEveryRealSaveIsEditedAFieldAtATime(t *testing.T) {
	for _, save := range testkit.Manifest(t) {
		t.Run(save.Name, func(t *testing.T) {
			s := realSave{T: t, opts: optionsFor(save)}
			s.doc = s.open(testkit.Read(t, save.Path))
			if s.doc.Tree == nil || strings.Contains(save.Format, "pickle") {
				t.Skip("it has no fields that can be edited")
			}
			edits := min(6, 2+50_000/len(s.doc.Payload))
			if os.Getenv("SAVESCOPE_PROOF") == "full" {
				edits *= 30
			}
			values, random := storedValues(s.doc.Tree, nil), rand.New(rand.NewPCG(1, 2))
			random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
			var last *format.Document
			for _, at := range values[:min(len(values), edits)] {
				s.setsToItself(at)
				edited := s.setsAlone(at)
				if edited != nil {
					s.undoes(edited, at)
				}
				if edited != nil && last != nil {
					s.merges(last, edited)
				}
				last = edited
			}
		})
	}
}

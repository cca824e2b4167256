package checksum

import (
	"bytes"
	"errors"
	"slices"

	"savescope/engine/format"
	"savescope/engine/tree"
)

// Replace gives the file another payload, which a person has edited, and brings its checksums into line.
// In an archive, members are the indexes that lead to the file whose payload it is.
func (s Save) Replace(members []int, payload []byte, opts Options) (Result, error) {
	result, err := s.replace(members, payload, opts.Sidecars)
	if err != nil {
		return Result{}, err
	}
	return result.allowed(opts.Force)
}

func (s Save) replace(members []int, payload []byte, sidecars []Sidecar) (Result, error) {
	if len(members) > 0 {
		return s.changeMember(members[0], sidecars, func(member Save, beside []Sidecar) (Result, error) {
			return member.replace(members[1:], payload, beside)
		})
	}
	now := Open(payload, new(format.Open(payload, s.layers)), s.layers)
	if s.Body.Tree == nil || now.Body.Tree == nil || now.Body.Format != s.Body.Format || len(now.file.Layers) > 0 {
		return s.wrap(payload, Report{}, sidecars)
	}
	r, err := newRepair(now.Body.Payload, s.layers)
	if err != nil {
		return Result{}, err
	}
	for _, l := range changedLevels(nil, s.Body.Tree, r.doc.Tree, levelPair{}) {
		if err := r.level(l.now, []*origin{newOrigin(s.Body, l.was)}); err != nil {
			return Result{}, err
		}
	}
	r.report.Unverified = slices.DeleteFunc(r.report.Unverified, func(path string) bool {
		return differsAt(path, s.Body.Tree, r.doc.Tree) // the user gave it
	})
	if !s.Body.HasOutline() || s.hasFrameOf(now) {
		return s.finish(r, sidecars)
	}
	return s.finishIn(now, r, sidecars)
}

// hasFrameOf reports whether two saves have the same text around their documents.
func (s Save) hasFrameOf(other Save) bool {
	mine, myErr := s.frameOf(s.Body)
	theirs, theirErr := other.frameOf(other.Body)
	if myErr != nil || theirErr != nil {
		return false
	}
	return bytes.Equal(mine.head, theirs.head) && bytes.Equal(mine.tail, theirs.tail)
}

// finishIn is finish for a body whose frame was edited too. That frame stays as it was typed.
func (s Save) finishIn(typed Save, r *repair, sidecars []Sidecar) (Result, error) {
	var around Report
	if _, err := s.reframe(r.doc, &around); err != nil {
		return Result{}, err
	}
	r.report.Unverified = append(r.report.Unverified, around.Unverified...)
	for _, digest := range around.Recomputed {
		r.report.Unverified = append(r.report.Unverified, digest.Name)
	}
	if typed.Body == typed.file {
		return s.wrap(r.doc.Payload, r.report, sidecars)
	}
	payload, err := typed.file.Encode(slices.Concat(typed.head, r.doc.Text(), typed.tail))
	if err != nil {
		return Result{}, err
	}
	return s.wrap(payload, r.report, sidecars)
}

// levelPair is one object or list, in the old tree and in the new.
type levelPair struct{ was, now tree.Trail }

// changedLevels appends the levels in which two trees differ, each after those inside it.
func changedLevels(levels []levelPair, was, now *tree.Node, at levelPair) []levelPair {
	if !now.Branch() || was.Kind != now.Kind || identical(was, now) {
		return levels
	}
	for j, i := range counterparts(was, now) {
		if i >= 0 && now.Children[j].Branch() {
			inner := levelPair{append(slices.Clip(at.was), i), append(slices.Clip(at.now), j)}
			levels = changedLevels(levels, &was.Children[i], &now.Children[j], inner)
		}
	}
	return append(levels, at)
}

// counterparts returns, for each child, the index of the old child that it was made from, or -1. A new element of a
// list is paired with an old one too, which shows how its checksum is made.
func counterparts(was, now *tree.Node) []int {
	old, found := was.Children, make([]int, len(now.Children))
	if now.Kind == tree.Object {
		byKey := make(map[string]int, len(old))
		for i := range old {
			byKey[old[i].Key] = i + 1
		}
		for j := range found {
			found[j] = byKey[now.Children[j].Key] - 1
		}
		return found
	}
	j, i := len(found)-1, len(old)-1
	for ; j >= 0 && i >= 0 && identical(&old[i], &now.Children[j]); j, i = j-1, i-1 {
		found[j] = i
	}
	for ; j >= 0; j-- {
		found[j] = min(j, len(old)-1)
	}
	return found
}

// differsAt reports whether two trees both have a field, with different values.
func differsAt(path string, was, now *tree.Node) bool {
	field, parseErr := tree.ParseField(path)
	before, beforeErr := was.Find(field)
	after, afterErr := now.Find(field)
	return errors.Join(parseErr, beforeErr, afterErr) == nil && !identical(was.At(before), now.At(after))
}

package checksum

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"savescope/engine/format"
	"savescope/engine/tree"
)

// member returns a file of an archive as a save by itself.
func (s Save) member(m format.Member) Save {
	return Save{Body: m.Document, data: m.Data, file: m.Document, layers: s.layers}
}

// sidecarsAmong returns the members that are named as the checksum of another.
func sidecarsAmong(members []format.Member, of string) (sidecars []Sidecar) {
	for _, m := range members {
		if IsSidecar(m.Name, of) {
			sidecars = append(sidecars, Sidecar{m.Name, m.Data})
		}
	}
	return sidecars
}

func indexOfMember(members []format.Member, name string) int {
	return slices.IndexFunc(members, func(m format.Member) bool { return m.Name == name })
}

// changeMember takes the archive's other members for the sidecars of the one that is edited.
func (s Save) changeMember(index int, outer []Sidecar, apply func(Save, []Sidecar) (Result, error)) (Result, error) {
	members := s.Body.Members()
	edited := members[index]
	inner, err := apply(s.member(edited), sidecarsAmong(members, edited.Name))
	if err != nil || bytes.Equal(inner.Data, edited.Data) {
		return Result{Data: s.data, New: inner.New}, err
	}
	content := map[int][]byte{index: inner.Data}
	for _, sidecar := range inner.Sidecars {
		content[indexOfMember(members, sidecar.Name)] = sidecar.Data
	}
	return s.withMembers(content, Result{Report: inner.Report, New: inner.New}, outer)
}

// withMembers completes a result with the archive that has other content in some members.
func (s Save) withMembers(content map[int][]byte, result Result, outer []Sidecar) (_ Result, err error) {
	if result.Data, err = s.Body.WithMembers(content, s.layers); err != nil {
		return Result{}, err
	}
	result.noteDigests(s.file)
	result.updateSidecars(outer, []change{{s.data, result.Data}})
	return result, nil
}

// mergeArchives takes each member from the side that changed it, and merges by field those that both have changed.
func mergeArchives(base, ours, theirs Save, opts Options) (Result, error) {
	was, our, their := base.Body.Members(), ours.Body.Members(), theirs.Body.Members()
	sameName := func(a, b format.Member) bool { return a.Name == b.Name }
	if !slices.EqualFunc(was, our, sameName) || !slices.EqualFunc(was, their, sameName) {
		return Result{}, errors.New("only archives that have the same members can be merged")
	}
	content, result := map[int][]byte{}, Result{}
	var clashes []string
	for i, m := range our {
		switch {
		case bytes.Equal(their[i].Data, was[i].Data), bytes.Equal(their[i].Data, m.Data):
			continue
		case bytes.Equal(m.Data, was[i].Data):
			content[i] = their[i].Data
			continue
		case m.Document.Picture(): // it is the thumbnail, and ours will do
			continue
		case slices.ContainsFunc(our, func(other format.Member) bool { return IsSidecar(m.Name, other.Name) }):
			continue
		}
		inner := Options{Sidecars: sidecarsAmong(our, m.Name), Force: true} // the caller decides
		merged, err := Merge(base.member(was[i]), ours.member(m), theirs.member(their[i]), inner)
		if clash, ok := errors.AsType[*format.ClashError](err); ok {
			for _, path := range clash.Paths {
				clashes = append(clashes, tree.Join(ours.Body.Tree.PathOf(tree.Trail{i}), path))
			}
			continue
		}
		if err != nil {
			return Result{}, fmt.Errorf("both sides changed its member %q: %w", m.Name, err)
		}
		content[i] = merged.Data
		for _, sidecar := range merged.Sidecars {
			content[indexOfMember(our, sidecar.Name)] = sidecar.Data
		}
		result.Recomputed = append(result.Recomputed, merged.Recomputed...)
		result.Unverified = append(result.Unverified, merged.Unverified...)
	}
	if clashes != nil {
		return Result{}, &format.ClashError{Paths: clashes}
	}
	result, err := ours.withMembers(content, result, opts.Sidecars)
	if err != nil {
		return Result{}, err
	}
	return result.allowed(opts.Force)
}

// Package checksum edits and merges saves so that the game's own checksums stay right. One that can be reproduced
// from the save as it is is recomputed. One that cannot stops the change, since the game would reject the result.
// It does no I/O.
package checksum

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// Options are what a change needs besides the save.
type Options struct {
	Sidecars []Sidecar // the files beside the save for which IsSidecar holds
	Force    bool      // go ahead beside a checksum that cannot be verified, and leave it as it is
}

// Result is a changed save.
type Result struct {
	Data     []byte
	New      *tree.Node // the value that an edit has set or added, as it reads back
	Sidecars []Sidecar  // those that must change with it
	Report
}

// Report says what became of a save's checksums.
type Report struct {
	Recomputed []Recomputed `json:"recomputed,omitempty"`
	Unverified []string     `json:"unverified,omitempty"` // left as they were, by force
}

// Recomputed is a checksum that has a new value.
type Recomputed struct {
	Name      string `json:"name"` // a field's path, a file's name, or its place around the document
	Algorithm string `json:"algorithm"`
}

// Notes words the report, a line for each checksum.
func (r Report) Notes() (notes []string) {
	for _, c := range r.Recomputed {
		notes = append(notes, fmt.Sprintf("%s is recomputed (%s)", c.Name, c.Algorithm))
	}
	for _, name := range r.Unverified {
		notes = append(notes, name+" cannot be verified and stays as it was, so the game may reject the save")
	}
	return notes
}

// UnverifiedError names the checksums that a change would spoil.
type UnverifiedError struct{ Names []string }

func (e *UnverifiedError) Error() string {
	const shown = 3
	names := strings.Join(e.Names[:min(len(e.Names), shown)], ", ")
	if more := len(e.Names) - shown; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Sprintf("it has a checksum that cannot be recomputed (%s), so the game may reject the save", names)
}

// Save is a file that is open for a change.
type Save struct {
	// Body is the document itself, without a digest that comes before or after it.
	Body *format.Document

	data       []byte
	file       *format.Document
	head, tail []byte // what was taken off the file's text to get Body
	trailer    []byte // what was taken off data to get file
	layers     layer.Options
}

// Open takes a file, what format.Open made of it, and the options that it was opened with.
func Open(data []byte, file *format.Document, layers layer.Options) Save {
	s := Save{Body: file, data: data, file: file, layers: layers}
	s.findTrailer()
	s.findBody()
	return s
}

// Edit makes one change to Body.
func (s Save) Edit(request format.Request, opts Options) (Result, error) {
	result, err := s.edit(request, opts.Sidecars)
	if err != nil {
		return Result{}, err
	}
	return result.allowed(opts.Force)
}

func (s Save) edit(request format.Request, sidecars []Sidecar) (Result, error) {
	at := request.At
	inMember := len(at) > 1 || len(at) == 1 && request.Op != format.Remove
	if s.Body.Members() != nil && inMember {
		request.At = at[1:]
		return s.changeMember(at[0], sidecars, func(member Save, beside []Sidecar) (Result, error) {
			return member.edit(request, beside)
		})
	}
	edited, err := s.Body.Bare().Edit(request)
	if err != nil {
		return Result{}, err
	}
	if bytes.Equal(edited.Data, s.Body.Payload) {
		return Result{Data: s.data, New: edited.New}, nil
	}
	r, err := newRepair(edited.Data, s.layers)
	if err != nil {
		return Result{}, err
	}
	if request.Op == format.Set {
		r.edited = at
	}
	innermost := len(at) - 1
	if request.Op == format.Add {
		innermost = len(at)
	}
	for depth := innermost; depth >= 0; depth-- {
		if !sameLevel(s.Body.Tree, r.doc.Tree, at[:depth]) {
			continue
		}
		if err := r.level(at[:depth], []*origin{newOrigin(s.Body, at[:depth])}); err != nil {
			return Result{}, err
		}
	}
	result, err := s.finish(r, sidecars)
	result.New = edited.New
	return result, err
}

// sameLevel reports whether a trail leads to the same object or list in two trees. It does not where a list in XML is
// left with one element, and so is no list any more.
func sameLevel(before, after *tree.Node, at tree.Trail) bool {
	for _, i := range at {
		if i >= len(after.Children) {
			return false
		}
		before, after = &before.Children[i], &after.Children[i]
		if before.Kind != after.Kind || before.Key != after.Key {
			return false
		}
	}
	return true
}

// Merge joins two saves' changes to their ancestor. Checksums that differ are no clash.
// The sidecars are those of ours.
func Merge(base, ours, theirs Save, opts Options) (Result, error) {
	if ours.Body.Members() != nil {
		return mergeArchives(base, ours, theirs, opts)
	}
	base.Body, ours.Body, theirs.Body = base.like(ours, theirs), ours.like(base, theirs), theirs.like(base, ours)
	if err := format.Mergeable(base.Body, ours.Body, theirs.Body); err != nil {
		return Result{}, err
	}
	plan, clashes := tree.Merge(base.Body.Tree, ours.Body.Tree, theirs.Body.Tree) // it keeps ours where they clash
	payload, err := format.MergePayloads(plan, ours.Body, theirs.Body)
	if err != nil {
		return Result{}, err
	}
	r, err := newRepair(payload, ours.layers)
	if err != nil {
		return Result{}, err
	}
	if err := r.merged(plan, nil, [2]*origin{newOrigin(ours.Body, nil), newOrigin(theirs.Body, nil)}); err != nil {
		return Result{}, err
	}
	if root := ours.Body.Tree; endsWithDigest(ours.Body) {
		r.known[root.PathOf(toLastValue(root))] = true
	}
	clashes = slices.DeleteFunc(clashes, func(path string) bool { return r.known[path] })
	if len(clashes) > 0 {
		return Result{}, &format.ClashError{Paths: clashes}
	}
	result, err := ours.finish(r, opts.Sidecars)
	if err != nil {
		return Result{}, err
	}
	return result.allowed(opts.Force)
}

func (s Save) like(a, b Save) *format.Document { return s.Body.Like(a.Body, b.Body) }

// finish puts the frame and the layers back around a repaired body.
func (s Save) finish(r *repair, sidecars []Sidecar) (Result, error) {
	result := Result{Data: s.data, Report: r.report}
	if bytes.Equal(r.doc.Payload, s.Body.Payload) {
		return result, nil
	}
	payload, err := s.reframe(r.doc, &result.Report)
	if err != nil {
		return Result{}, err
	}
	return s.wrap(payload, result.Report, sidecars)
}

// wrap puts the layers back around a payload, and brings the sidecars into line.
func (s Save) wrap(payload []byte, report Report, sidecars []Sidecar) (result Result, err error) {
	result.Report = report
	if result.Data, err = s.file.Rewrap(payload); err != nil {
		return Result{}, err
	}
	result.noteDigests(s.file)
	result.Data = append(result.Data, s.newTrailer(payload, &result.Report)...)
	result.updateSidecars(sidecars, []change{{s.data, result.Data}, {s.file.Payload, payload}})
	return result, nil
}

func (r Result) allowed(force bool) (Result, error) {
	if len(r.Unverified) > 0 && !force {
		return Result{}, &UnverifiedError{r.Unverified}
	}
	return r, nil
}

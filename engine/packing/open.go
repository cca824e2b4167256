// Package packing takes all the layers off a save, for a person to edit what is under them, and puts the same ones
// back. It does no I/O.
package packing

import (
	"errors"
	"fmt"
	"slices"

	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/pipeline"
)

// Why nothing can be taken out of a file, beside the errors of package pipeline.
var (
	ErrNoLayers       = errors.New("it has no layers that savescope knows, and no known format")
	ErrMayBeEncrypted = errors.New("it may be encrypted, and no password at hand opens it")
)

// Options say what is to be taken out of a file.
type Options struct {
	Layers   layer.Options // with Password in it
	Password string
	Member   string // of an archive; it may be left out if there is only one
	// PipelineOnly takes off only what the pipeline's Load would, which may be nothing.
	PipelineOnly bool
	// AllowUnauthenticated takes a file that someone who lacks the Password could have written, and an HMAC that
	// cannot be checked for want of one.
	AllowUnauthenticated bool
}

// Opened is a file with its layers off.
type Opened struct {
	Layers  []string // those that came off, outermost first
	Member  string
	Payload []byte
	// Content is what the Payload is. It has Layers only if it was packed with them on.
	Content format.Verdict

	data    []byte
	opts    Options
	keyed   bool             // the writer must have had the password
	file    *format.Document // whose Rewrap gives the whole file
	members []int            // the way from there to inner
	inner   *format.Document
	outer   func([]byte) ([]byte, error) // puts on the pipeline's layers, if those came off by themselves
}

// Unpack is Open, except for a file that has neither a known layer nor a known format, and so may well be packed.
func Unpack(data []byte, opts Options) (*Opened, error) {
	o, err := Open(data, opts)
	if err == nil && len(o.Layers) == 0 && !opts.PipelineOnly && o.Content.Format == format.Binary {
		return nil, ErrNoLayers
	}
	return o, err
}

// Open takes the layers off a file. It fails with pipeline.ErrNoPassword if it is worth asking for one.
func Open(data []byte, opts Options) (*Opened, error) {
	o, err := open(data, opts)
	switch {
	case err != nil, opts.AllowUnauthenticated:
		return o, err
	case opts.Password == "" && slices.Contains(o.Layers, "hmac"):
		return nil, pipeline.ErrNoPassword
	case opts.Password != "" && !o.keyed:
		return nil, pipeline.ErrUnauthenticated
	}
	return o, nil
}

func open(data []byte, opts Options) (*Opened, error) {
	o := &Opened{data: data, opts: opts}
	if opts.PipelineOnly || layer.IsSealed(data) || isMarked(data) {
		return o, o.openPacked()
	}
	o.file = new(format.Open(data, opts.Layers))
	if o.file.Wrapped && o.file.Refusal != nil && layer.IsGzip(data) && len(o.file.Layers) == 1 {
		return o, o.openPacked() // The pipeline's saves have no limit but their size.
	}
	return o, o.descend(o.file, opts.Member)
}

// descend takes a document's layers off, and goes on into the member that a name leads to.
func (o *Opened) descend(doc *format.Document, name string) error {
	if err := whyClosed(doc); err != nil && o.Member != "" {
		return fmt.Errorf("its member %q: %w", o.Member, err)
	} else if err != nil {
		return err
	}
	o.Layers = append(o.Layers, doc.Layers...)
	o.keyed = o.keyed || doc.Keyed()
	switch {
	case !doc.IsArchive() && name != "":
		return fmt.Errorf("it has no member %q, since it is %s and no archive", name, doc.Kind())
	case doc.Locked && len(o.Layers) == 0:
		return ErrMayBeEncrypted
	case !doc.IsArchive():
		o.inner, o.Payload, o.Content = doc, doc.Payload, doc.Bare().Verdict
		return nil
	}
	members := doc.Members()
	if members == nil && doc.Cause != "" {
		return errors.New(doc.Cause)
	}
	index, rest, err := findMember(members, name)
	if err != nil {
		return err
	}
	if o.Member != "" {
		o.Member += "/"
	}
	o.Member += members[index].Name
	o.members = append(o.members, index)
	return o.descend(members[index].Document, rest)
}

// whyClosed says why a document's payload is not to be had, or returns nil.
func whyClosed(doc *format.Document) error {
	switch {
	case doc.Proof == format.Broken:
		return fmt.Errorf("%w: %s", pipeline.ErrDamaged, doc.Cause)
	case doc.Wrapped:
		return doc.LayerErr()
	}
	return nil
}

package packing

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/checksum"
	"savescope/engine/format"
)

// ContentError says that edited content is no longer what the save had, as after a typing mistake.
type ContentError struct{ Err error }

func (e ContentError) Error() string { return e.Err.Error() }

func (e ContentError) Unwrap() error { return e.Err }

// OpenToRepack is Open for a file that serves as a model. It need not be authenticated, but an HMAC that it has cannot
// be made anew with no password.
func OpenToRepack(data []byte, opts Options) (*Opened, error) {
	opts.AllowUnauthenticated = opts.Password != ""
	return Open(data, opts)
}

// Kind names the layers that came off, as in "base64 › gzip".
func (o *Opened) Kind() string { return strings.Join(o.Layers, " › ") }

// CannotRepack says why the layers could not be put back on any content, or returns nil.
func (o *Opened) CannotRepack() error {
	if len(o.Content.Layers) > 0 {
		return nil
	}
	if err := o.inner.CannotRewrap(); err == nil || o.inner != o.file {
		return err
	}
	// What follows a compressed stream may be a digest that can be made anew.
	return checksum.Open(o.data, o.file, o.opts.Layers).Body.CannotRewrap()
}

// Repack puts the same layers on edited content, recomputes its checksums, and reads the result back.
// Force also takes content that does not parse.
func (o *Opened) Repack(content []byte, opts checksum.Options) (checksum.Result, error) {
	if len(o.Content.Layers) > 0 {
		return o.repackLayered(content, opts.Force)
	}
	payload, err := o.inner.FromEditor(content)
	if err != nil {
		payload = content
	} else if bytes.Equal(payload, o.Payload) {
		return checksum.Result{Data: o.data}, nil
	} else {
		err = o.accepts(payload)
	}
	if err != nil && !opts.Force {
		return checksum.Result{}, ContentError{err}
	}
	parses := err == nil
	result, err := checksum.Open(o.data, o.file, o.opts.Layers).Replace(o.members, payload, opts)
	if err != nil {
		return checksum.Result{}, err
	}
	if err := o.readBack(result, payload); err != nil && parses {
		return checksum.Result{}, err
	}
	return result, nil
}

// accepts judges the document itself, where a digest comes before or after it.
func (o *Opened) accepts(payload []byte) error {
	if layers := format.Check(payload, o.opts.Layers).Layers; len(layers) > 0 {
		return fmt.Errorf("it has layers on already (%s)", strings.Join(layers, " › "))
	}
	if err := o.inner.Accepts(payload); err != nil {
		return err
	}
	was := checksum.Open(o.Payload, o.inner, o.opts.Layers).Body
	if was == o.inner {
		return nil
	}
	now := checksum.Open(payload, new(format.Open(payload, o.opts.Layers)), o.opts.Layers).Body
	return was.Accepts(now.Payload)
}

// repackLayered is for a file that was packed with layers of its own on.
func (o *Opened) repackLayered(content []byte, force bool) (checksum.Result, error) {
	now := format.Check(content, o.opts.Layers)
	switch {
	case force:
	case now.Proof == format.Broken:
		return checksum.Result{}, ContentError{fmt.Errorf("it is damaged (%s)", now.Cause)}
	case len(now.Layers) == 0 || now.Layers[0] != o.Content.Layers[0]:
		return checksum.Result{}, ContentError{fmt.Errorf("it is %s, and not %s", now.Kind(), o.Content.Kind())}
	}
	data, err := o.outer(content)
	result := checksum.Result{Data: data}
	if err == nil {
		err = o.readBack(result, content)
	}
	return result, err
}

// readBack compares the payload too, unless a checksum may have changed in it.
func (o *Opened) readBack(result checksum.Result, payload []byte) error {
	after, err := open(result.Data, o.opts)
	switch {
	case err != nil:
		return fmt.Errorf("the result would not read back: %w", err)
	case !slices.Equal(after.Layers, o.Layers), result.Recomputed == nil && !bytes.Equal(after.Payload, payload):
		return fmt.Errorf("the result would not read back as %s", o.Kind())
	}
	return nil
}

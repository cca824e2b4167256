package format

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// Set returns the file with the value at the end of a trail replaced. Only that value's bytes change in
// the payload, and the same layers are put back.
func (d *Document) Set(at tree.Trail, value string) ([]byte, error) {
	if !utf8.ValidString(value) {
		return nil, fmt.Errorf("%q is not UTF-8", value)
	}
	payload, err := d.edited(at, value)
	if err != nil {
		return nil, err
	}
	return d.stack.Rewrap(payload)
}

// Editable reports whether the format is one that Set knows. An archive is, though a member may not be.
func (d *Document) Editable() bool {
	return d.members != nil || d.format != nil && d.format.write != nil
}

func (d *Document) edited(at tree.Trail, value string) ([]byte, error) {
	switch {
	case d.members != nil && len(at) > 0:
		member, err := d.members[at[0]].Set(at[1:], value)
		if err != nil {
			return nil, err
		}
		return d.stack.Members[at[0]].Replace(member)
	case d.members != nil:
		return nil, errors.New("it is an archive; name a field in one of its members")
	case d.Locked && d.Wrapped:
		return nil, errors.New(d.Cause)
	case !d.Editable():
		return nil, fmt.Errorf("its format is %s, and only JSON and XML can be edited", d.Format)
	case d.Tree == nil || d.Proof == Broken:
		return nil, errors.New("it cannot be edited: " + d.Cause)
	}
	return d.replaceValue(at, value)
}

// replaceValue returns the payload with other text in the span of one value.
func (d *Document) replaceValue(trail tree.Trail, value string) ([]byte, error) {
	at := decode.Locate(d.format.read, d.Payload, trail)
	text, err := d.format.write(d.Payload, at, d.Tree.At(trail), value)
	if err != nil {
		return nil, err
	}
	payload, err := textenc.Splice(d.Payload, at.Span.From, at.Span.To, text)
	if err != nil {
		return nil, err
	}
	if after, claimed := d.format.read(payload, nil); !claimed || after.Proof != at.Reading.Proof {
		return nil, fmt.Errorf("with that value it would no longer read as %s", d.Format)
	}
	return payload, nil
}

package format

import (
	"bytes"
	"fmt"

	"savescope/engine/format/internal/lex"
	"savescope/engine/layer/textenc"
)

// Gap is a part of a file that is not decoded.
type Gap struct {
	Cause string
	// Usual is true for what many sound saves have: a format that we do not read, or bytes after a document's end.
	// Any other gap may hide a fault.
	Usual bool
}

// Gaps lists what is not decoded of an opened file and, if that is an archive, of its members.
func (d *Document) Gaps() (gaps []Gap) {
	for i := range d.members {
		if d.members[i].Blank {
			continue
		}
		for _, gap := range d.members[i].Gaps() {
			gap.Cause = fmt.Sprintf("in its member %q, %s", d.stack.Members[i].Name, gap.Cause)
			gaps = append(gaps, gap)
		}
	}
	switch {
	case d.members != nil, d.Fields() != nil && d.Cause == "":
		return gaps
	case d.Cause != "" && !d.Picture():
		onlyLooksEncrypted := d.Locked && !d.Wrapped // as any packed format that we do not read may
		return []Gap{{Cause: d.Cause, Usual: d.ended && d.Tree != nil || onlyLooksEncrypted}}
	}
	if d.IsLines() {
		return []Gap{{Cause: "it is plain text, which does not show whether it is complete", Usual: true}}
	}
	if cause := zeroedEarly(d.Payload); cause != "" {
		return []Gap{{Cause: cause}}
	}
	return []Gap{{Cause: "its format is not one that savescope reads", Usual: true}}
}

// zeroedEarly finds a text whose zeros come so near to its start that no format has claimed it, or returns "".
func zeroedEarly(payload []byte) string {
	src := textenc.Text(payload)
	start := bytes.IndexByte(src, 0)
	if start < 0 || !lex.OnlyText(src) {
		return ""
	}
	for _, f := range formats {
		if f.text == nil {
			continue
		}
		if r, claimed := f.text.read(src[:start], nil); claimed && r.Proof == Broken {
			return stopsAtZeros(start)
		}
	}
	return ""
}

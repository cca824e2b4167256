package format

import (
	"errors"

	"savescope/engine/layer"
	"savescope/engine/layer/textenc"
)

// Bare returns the document as if its file had no layers, so that Set and Merge give a payload.
func (d *Document) Bare() *Document {
	bare := *d
	bare.stack, bare.Layers = layer.Stack{Payload: d.Payload}, nil
	return &bare
}

// Rewrap returns the file with another payload under the same layers.
func (d *Document) Rewrap(payload []byte) ([]byte, error) { return d.stack.Rewrap(payload) }

// Text returns the payload as UTF-8, without a byte order mark. The caller must not change it.
func (d *Document) Text() []byte { return textenc.Text(d.Payload) }

// Encode returns a text as a payload in the document's own encoding.
func (d *Document) Encode(text []byte) ([]byte, error) {
	return textenc.Splice(d.Payload, 0, len(d.Text()), string(text))
}

// Member is one file of an archive.
type Member struct {
	Name     string
	Data     []byte
	Document *Document
}

// Members returns the files of an archive, in the order of the tree's children, or nil if the save is none.
func (d *Document) Members() (members []Member) {
	for i := range d.members {
		members = append(members, Member{d.stack.Members[i].Name, d.stack.Members[i].Data, &d.members[i]})
	}
	return members
}

// WithMembers returns the file of an archive with other content in some members, which are given by their index.
func (d *Document) WithMembers(content map[int][]byte, opts layer.Options) ([]byte, error) {
	members, archive := d.stack.Members, d.Payload
	opts.Recognise = Recognise // parts are known by what they hold
	for i, data := range content {
		if members == nil { // each Replace starts from the archive that it was read from
			members = layer.Unwrap(archive, opts).Members
		}
		if len(members) != len(d.members) {
			return nil, errors.New("the archive would not read back")
		}
		var err error
		if archive, err = members[i].Replace(data); err != nil {
			return nil, err
		}
		members = nil
	}
	return d.Rewrap(archive)
}

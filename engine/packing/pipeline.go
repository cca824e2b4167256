package packing

import (
	"bytes"
	"compress/gzip"
	"slices"

	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/pipeline"
)

// A file that is packed may have layers of its own, and must come back with them on. The header of a sealed file says
// what was put on. A gzip file says it by this comment, which every reader of gzip passes over.
const packedMark = "savescope pack"

// Pack takes any file through the pipeline's layers, so that Unpack gives the same file back.
func Pack(plain []byte, layers pipeline.Layers, opts layer.Options) ([]byte, error) {
	packer, err := pipeline.NewPacker(layers)
	if err != nil {
		return nil, err
	}
	file, err := packer.Pack(plain)
	if err != nil || !layer.IsGzip(file) || len(format.Check(plain, opts).Layers) == 0 {
		return file, err
	}
	const flags, hasComment, headerSize = 3, 1 << 4, 10 // RFC 1952; the pipeline's header has no optional part
	file[flags] |= hasComment
	return slices.Concat(file[:headerSize], []byte(packedMark+"\x00"), file[headerSize:]), nil
}

func isMarked(file []byte) bool {
	r, err := gzip.NewReader(bytes.NewReader(file))
	return err == nil && r.Comment == packedMark
}

// openPacked takes off the pipeline's layers, and goes further only to reach a member.
func (o *Opened) openPacked() error {
	layers := pipeline.Layers{Password: o.opts.Password, AllowUnauthenticated: true, MaxSize: o.opts.Layers.MaxPayload}
	packer, err := pipeline.NewPacker(layers)
	if err != nil {
		return err
	}
	plain, err := packer.Unpack(o.data)
	if err != nil {
		return err
	}
	sealing, sealed := layer.SealingOf(o.data)
	o.keyed = sealed
	layers.Gzip = layer.IsGzip(o.data) || sealing&layer.Gzipped != 0
	switch {
	case !sealed:
		layers.Password = ""
	case sealing&layer.Encrypted != 0:
		o.Layers = []string{"aes"}
	default:
		o.Layers, layers.AuthenticateOnly = []string{"hmac"}, true
	}
	if layers.Gzip {
		o.Layers = append(o.Layers, "gzip")
	}
	content := format.Open(plain, o.opts.Layers)
	o.outer = func(plain []byte) ([]byte, error) { return Pack(plain, layers, o.opts.Layers) }
	o.file = content.Under(o.outer)
	if o.opts.Member != "" {
		return o.descend(o.file, o.opts.Member)
	}
	o.inner, o.Payload, o.Content = o.file, plain, content.Verdict
	return nil
}

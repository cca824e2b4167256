package layer

import (
	"bytes"
	"errors"
	"slices"
)

// unwrapSizeHeader takes off the size of a gzip's or a zstd's content, which a game stores before the stream since
// its reader has to know it. Godot's decompress does, and so does much code in C#.
func unwrapSizeHeader(data []byte, opts Options) (unwrapped, error) {
	for _, style := range []LengthStyle{littleEndian, bigEndian, little64} {
		stated, width := style.read(data)
		if width <= 0 || stated >= maxStated {
			continue
		}
		size, err := contentSize(data[width:], opts)
		if errors.As(err, new(*BrokenError)) { // The number may be no size, so only an earlier version shows damage.
			return unwrapped{guessed: true}, err
		} else if err != nil || stated != uint64(size) {
			continue
		}
		wrap := func(stream []byte) ([]byte, error) {
			size, err := contentSize(stream, opts)
			return slices.Concat(style.spell(size), stream), err
		}
		return unwrapped{payload: data[width:], borrowed: true, guessed: true, wrap: wrap}, nil
	}
	return unwrapped{}, errOther
}

// contentSize returns errOther for a stream that is neither gzip nor zstd.
func contentSize(stream []byte, opts Options) (int, error) {
	unwrap := unwrapGzip
	if bytes.HasPrefix(stream, zstdMagic) {
		unwrap = unwrapZstd
	}
	inUse := opts.claim.Taken()
	defer opts.claim.DropTo(inUse)
	inner, err := unwrap(stream, opts)
	return len(inner.payload), err
}

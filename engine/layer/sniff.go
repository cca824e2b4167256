package layer

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"
)

// headLen is how much of a file a layer with no signature looks at before it takes on the rest.
const headLen = 256

func head(data []byte) []byte { return data[:min(len(data), headLen)] }

// hasSignature reports whether data starts with the signature of a layer.
func hasSignature(data []byte) bool {
	signed := func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }
	return slices.ContainsFunc([]string{
		string(gzipMagic), string(zstdMagic), lz4Magic, zipMagic, gcpfMagic, gdecMagic, sealMagic, unrealTag,
	}, signed)
}

// isText reports whether the head of data is UTF-8 with no control character but white space.
func isText(data []byte) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for rest := head(data); len(rest) > 0; {
		// Every layer asks this of every save, so printable ASCII goes eight bytes at a time.
		if len(rest) >= 8 {
			if word := binary.LittleEndian.Uint64(rest); (word|(word-ones*' '))&tops == 0 {
				rest = rest[8:]
				continue
			}
		}
		if !utf8.FullRune(rest) {
			break
		}
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 || r < ' ' && r != '\t' && r != '\n' && r != '\r' {
			return false
		}
		rest = rest[size:]
	}
	return true
}

// looksRandom reports whether the head of data has about as many different bytes as a cipher's output would.
func looksRandom(data []byte) bool {
	var seen [256]bool
	different := 0
	for _, b := range head(data) {
		if !seen[b] {
			seen[b] = true
			different++
		}
	}
	expected := 256 * (1 - math.Pow(255.0/256, float64(len(head(data)))))
	zeros := bytes.Count(head(data), []byte{0}) // a table of GUIDs is as varied, but has small numbers between them
	return float64(different) >= 0.7*expected && zeros <= 5+len(head(data))/32 && !isText(data)
}

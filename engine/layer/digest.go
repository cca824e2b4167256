package layer

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"regexp"
	"slices"

	"savescope/engine/internal/hashing"
)

// Digest is a layer that is a checksum of all the rest, before it or after it.
type Digest struct {
	Algorithm string
	After     bool
}

// digestLayer is there only where the digest holds, so a file whose digest is wrong or has a key is never broken.
var digestLayer = layer{name: "digest", unwrap: unwrapDigest}

var digestAlgorithms = []hashing.Algorithm{hashing.CRC32, hashing.MD5, hashing.SHA1, hashing.SHA256, hashing.SHA512}

// digestSpelling is a way to store a digest's bytes.
type digestSpelling struct {
	isText bool
	width  func(size int) int
	// read returns nil for bytes that are no digest in this spelling.
	read func(stored []byte) (sum []byte)
	// write spells a digest as an earlier one was spelled.
	write func(sum, earlier []byte) []byte
}

var digestSpellings = []digestSpelling{
	{true, hex.EncodedLen, readHexDigest, writeHexDigest},
	{true, base64.StdEncoding.EncodedLen, readBase64Digest, func(sum, _ []byte) []byte {
		return base64.StdEncoding.AppendEncode(nil, sum)
	}},
	{false, func(size int) int { return size }, readRawDigest, func(sum, _ []byte) []byte { return sum }},
}

func readHexDigest(stored []byte) []byte {
	sum, err := hex.AppendDecode(nil, stored)
	if err != nil {
		return nil
	}
	return sum
}

func writeHexDigest(sum, earlier []byte) []byte {
	spelled := hex.AppendEncode(nil, sum)
	if bytes.ContainsAny(earlier, "ABCDEF") {
		return bytes.ToUpper(spelled)
	}
	return spelled
}

func readBase64Digest(stored []byte) []byte {
	sum, err := base64.StdEncoding.AppendDecode(nil, stored)
	if err != nil {
		return nil
	}
	return sum
}

func readRawDigest(stored []byte) []byte {
	if len(stored) > crc32.Size && !LooksLikeDigest(stored) {
		return nil
	}
	return stored
}

// LooksLikeDigest reports whether 16 bytes or more are as varied as a digest's. It is wrong about one digest in
// a hundred thousand.
func LooksLikeDigest(raw []byte) bool {
	different := len(slices.Compact(slices.Sorted(slices.Values(raw))))
	zeros, unprintable := bytes.Count(raw, []byte{0}), 0
	for _, c := range raw {
		if c != 0 && (c < ' ' || c > '~') {
			unprintable++
		}
	}
	return different > len(raw)*9/16 && zeros <= 2+len(raw)/16 && unprintable >= len(raw)/8
}

// digestSeparators may come between a digest that is text and what it covers.
var digestSeparators = []string{"\r\n", "\n", " ", ":", "|", ";", "\x00", ""}

// jsonOrXML matches the start of a text that shows a digest after it as a field, which package checksum keeps right.
var jsonOrXML = regexp.MustCompile(`^\x{feff}?\s*(?:\{\s*["}/]|\[\s*[\[{"\d-]|<[?!A-Za-z])`)

// digestPlace is one way to take a file apart.
type digestPlace struct {
	after     bool
	stored    []byte
	separator string
	covered   []byte
	lineEnd   []byte // what follows a digest that comes last
}

// unwrapDigest hashes only where a digest could be, and a layer or a format that we know starts beside it.
func unwrapDigest(data []byte, opts Options) (unwrapped, error) {
	const opening = 4
	keepsItsEnd := isText(data[:min(len(data), opening)]) && jsonOrXML.Match(head(data))
	if keepsItsEnd && isText(data) {
		return unwrapped{}, errOther
	}
	for _, spelling := range digestSpellings {
		for _, algorithm := range digestAlgorithms {
			width := spelling.width(algorithm.Size)
			places := placesBefore(data, width, spelling.isText)
			if !keepsItsEnd {
				places = append(places, placesAfter(data, width, spelling.isText)...)
			}
			for _, place := range places {
				if inner, ok := place.open(algorithm, spelling, opts); ok {
					return inner, nil
				}
			}
		}
	}
	return unwrapped{}, errOther
}

func placesBefore(data []byte, width int, isText bool) (places []digestPlace) {
	if len(data) < width+minEvidence {
		return nil
	}
	for _, separator := range digestSeparators {
		if rest, ok := bytes.CutPrefix(data[width:], []byte(separator)); ok && (isText || separator == "") {
			places = append(places, digestPlace{stored: data[:width], separator: separator, covered: rest})
		}
	}
	return places
}

func placesAfter(data []byte, width int, isText bool) (places []digestPlace) {
	end := len(data)
	if isText {
		end = len(bytes.TrimSuffix(bytes.TrimSuffix(data, []byte("\n")), []byte("\r")))
	}
	if end < width+minEvidence {
		return nil
	}
	for _, separator := range digestSeparators {
		if rest, ok := bytes.CutSuffix(data[:end-width], []byte(separator)); ok && (isText || separator == "") {
			places = append(places, digestPlace{true, data[end-width : end], separator, rest, data[end:]})
		}
	}
	return places
}

// open returns the layer, if the digest holds.
func (p digestPlace) open(algorithm hashing.Algorithm, spelling digestSpelling, opts Options) (unwrapped, bool) {
	stored := spelling.read(p.stored)
	if len(stored) != algorithm.Size {
		return unwrapped{}, false
	}
	isCheap := algorithm.Size == crc32.Size // It takes far less time than it does to try the formats.
	if !isCheap && !startsKnown(p.covered, opts) {
		return unwrapped{}, false
	}
	sum := algorithm.Sum(p.covered)
	reversed := isCheap && !bytes.Equal(sum, stored)
	if reversed {
		slices.Reverse(sum)
	}
	if !bytes.Equal(sum, stored) || isCheap && !startsKnown(p.covered, opts) {
		return unwrapped{}, false
	}
	wrap := func(payload []byte) ([]byte, error) {
		sum := algorithm.Sum(payload)
		if reversed {
			slices.Reverse(sum)
		}
		if p.after {
			return slices.Concat(payload, []byte(p.separator), spelling.write(sum, p.stored), p.lineEnd), nil
		}
		return slices.Concat(spelling.write(sum, p.stored), []byte(p.separator), payload), nil
	}
	digest := &Digest{Algorithm: algorithm.Name, After: p.after}
	return unwrapped{payload: p.covered, borrowed: true, proved: true, wrap: wrap, digest: digest}, true
}

// layerSignatures start the layers that have no test of their own here: zip, zstd, LZ4, Godot's and Unreal's.
var layerSignatures = []string{"PK\x03\x04", "\x28\xb5\x2f\xfd", "\x04\x22\x4d\x18", "GCPF", "GDEC", "\xc1\x83\x2a\x9e"}

// startsKnown reports whether data starts as a text, a layer or a format does.
func startsKnown(data []byte, opts Options) bool {
	const enoughForASignature = 4 << 10
	hasSignature := func(signature string) bool { return bytes.HasPrefix(data, []byte(signature)) }
	switch {
	case isText(data), IsGzip(data), IsSealed(data), slices.ContainsFunc(layerSignatures, hasSignature):
		return true
	case len(Prefixes(data)) > 0, findZlib(data) >= 0:
		return true
	}
	// Noise often passes for a stream of a few bytes.
	if err := inflateHead(data); errors.Is(err, io.ErrUnexpectedEOF) || err == nil && len(data) <= headLen {
		return true
	}
	return len(data) > enoughForASignature && opts.Recognise(data[:enoughForASignature]) || opts.Recognise(data)
}

package layer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"regexp"
	"slices"
)

const maxHeader = 64

var errHeader = errors.New("it may hold a checksum or something else that depends on the content")

// plainHeader matches a header, with its lengths and digests zeroed, that has only a short name and small versions.
var plainHeader = regexp.MustCompile(`^(?:\x00[\x01-\x10]?|[\x01-\x10]\x00)*` +
	`(?:[A-Za-z][A-Za-z_]{1,7}[0-9]{0,2}[\x01-\x10]?)?(?:\x00[\x01-\x10]?|[\x01-\x10]\x00)*$`)

var byteOrders = []binary.ByteOrder{binary.LittleEndian, binary.BigEndian}

// unwrapHeader takes off the few bytes that a game puts before a zlib stream.
func unwrapHeader(data []byte, opts Options) (unwrapped, error) {
	at := findZlib(data)
	if at <= 0 || opts.Recognise(data) { // a format may have a compressed field near its start
		return unwrapped{}, errOther
	}
	wrap := func(stream []byte) ([]byte, error) { return rewrapHeader(data[:at], data[at:], stream, opts) }
	return unwrapped{payload: data[at:], guessed: true, borrowed: true, wrap: wrap}, nil
}

// rewrapHeader returns a new stream under the header of an old one, with its lengths and digests put right.
func rewrapHeader(header, old, stream []byte, opts Options) ([]byte, error) {
	before, err := zlibStages(header, old, opts)
	if err != nil {
		return nil, err
	}
	after, err := zlibStages(header, stream, opts)
	if err != nil {
		return nil, err
	}
	fields, plain := lengthFields(header, before)
	if !plain || len(before) != len(after) {
		return nil, errHeader
	}
	file, rest := slices.Concat(header, stream), slices.Clone(header)
	for _, f := range fields {
		f.order.PutUint32(file[f.at:], uint32(len(after[f.stage])))
		f.order.PutUint32(rest[f.at:], 0)
	}
	for stage := 1; stage < len(before); stage++ { // no digest is of the file that holds it
		for _, place := range renewDigests(file[:len(header)], before[stage], after[stage]) {
			clear(rest[place[0]:place[1]])
		}
	}
	isDescribed := func(stage []byte) bool { return describes(rest, stage) }
	if !plainHeader.Match(rest) || slices.ContainsFunc(before, isDescribed) {
		return nil, errHeader
	}
	return file, nil
}

// zlibStages returns all that a header might measure: the file, its stream, and what each zlib in turn unwraps to.
func zlibStages(header, stream []byte, opts Options) ([][]byte, error) {
	stages := [][]byte{slices.Concat(header, stream), stream}
	for len(stages) < 2+maxLayers {
		inner, err := unwrapZlib(stream, opts)
		if isRefusal(err) {
			return nil, err
		}
		if !inner.proved {
			break
		}
		stream = inner.payload
		stages = append(stages, stream)
	}
	return stages, nil
}

// lengthField is 32 bits of a header that hold the length of a stage. The other half of a 64-bit field stays zero.
type lengthField struct {
	at, stage int
	order     binary.ByteOrder
}

// lengthFields returns false if some bytes can be read as a length in two ways, and alignment does not settle it.
func lengthFields(header []byte, stages [][]byte) ([]lengthField, bool) {
	var found, fields []lengthField
	for at := 0; at+4 <= len(header); at++ {
		for stage := range stages {
			for _, order := range byteOrders {
				if int64(order.Uint32(header[at:])) == int64(len(stages[stage])) {
					found = append(found, lengthField{at, stage, order})
				}
			}
		}
	}
	for _, f := range found {
		overlaps := func(g lengthField) bool { return g != f && g.at < f.at+4 && f.at < g.at+4 }
		aligned := slices.ContainsFunc(found, func(g lengthField) bool { return overlaps(g) && g.at%4 == 0 })
		switch {
		case aligned && f.at%4 != 0:
		case aligned, f.at%4 != 0 && slices.ContainsFunc(found, overlaps):
			return nil, false
		default:
			fields = append(fields, f)
		}
	}
	return fields, true
}

// describes reports whether a header holds an Adler-32 or a 16-bit length of some content, which can pass for a name
// or a version.
func describes(header, content []byte) bool {
	return slices.ContainsFunc(byteOrders, func(order binary.ByteOrder) bool {
		var adler, length [4]byte
		order.PutUint32(adler[:], adler32.Checksum(content))
		order.PutUint16(length[:], uint16(len(content)))
		return bytes.Contains(header, adler[:]) || len(content) < 1<<16 && bytes.Contains(header, length[:2])
	})
}

func splitHeader(data []byte, _ Options, _ []byte) (payload, note []byte, ok bool) {
	at := findZlib(data)
	if at <= 0 {
		return nil, nil, false
	}
	return data[at:], data[:at], true
}

func peelHeader(data, _ []byte, opts Options) ([]byte, error) {
	payload, _, ok := splitHeader(data, opts, nil)
	if !ok {
		return nil, errOther
	}
	return payload, nil
}

func joinHeader(note, payload []byte, opts Options) ([]byte, error) {
	if err := opts.takeCopies(1, len(payload)); err != nil {
		return nil, err
	}
	return slices.Concat(note, payload), nil
}

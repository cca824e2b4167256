package layer

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"savescope/engine/internal/testkit"
)

const testChunk = 1024

func longs(numbers ...int) (out []byte) {
	for _, n := range numbers {
		out = binary.LittleEndian.AppendUint64(out, uint64(n))
	}
	return out
}

// proxyFile has a block for each chunk. With no compressor, it is Unreal 4's.
func proxyFile(compressor string, compress func([]byte) ([]byte, error), payload []byte) (file []byte) {
	tag := unrealTagV2
	if compressor == "" {
		tag = unrealTagV1
	}
	for plain := range slices.Chunk(payload, testChunk) {
		chunk := made(compress(plain))
		sizes := longs(len(chunk), len(plain))
		file = slices.Concat(file, []byte(tag), longs(testChunk), []byte(compressor), sizes, sizes, chunk)
	}
	return file
}

func TestUnrealsCompressorsAndBlocksAreKept(t *testing.T) {
	for _, c := range []struct {
		compressor string
		compress   func([]byte) ([]byte, error)
	}{
		{"", compressZlib}, {"", Gzip}, {"", compressLZ4}, {"\x03", compressZlib}, {"\x04", Gzip},
		{"\x05", compressLZ4}, {"\x00\x05\x00\x00\x00Zlib\x00", compressZlib},
	} {
		for _, old := range [][]byte{testkit.Save(2, 0), testkit.Save(30, 0)} {
			s, edited := Unwrap(proxyFile(c.compressor, c.compress, old), Options{}), testkit.Save(50, 1)
			if kind(s) != "unreal-chunks" || !bytes.Equal(s.Payload, old) {
				t.Fatalf("%q: %q, %v", c.compressor, kind(s), s.Err)
			}
			if !bytes.Equal(made(s.Rewrap(edited)), proxyFile(c.compressor, c.compress, edited)) {
				t.Errorf("%q is put back in another way", c.compressor)
			}
		}
	}
}

func TestOodleIsRefusedByNameAndIsNoDamage(t *testing.T) {
	oodle := func(plain []byte) ([]byte, error) { return append([]byte{0x8c, 6}, testkit.Noise(1, 99)...), nil }
	for _, compressor := range []string{"", "\x02", "\x00\x06\x00\x00\x00Oodle\x00"} {
		file := proxyFile(compressor, oodle, testkit.Save(30, 0))
		if s := Unwrap(file, Options{}); s.Err == nil || isBroken(s) || !strings.Contains(s.Err.Error(), "Oodle") {
			t.Errorf("%q: %q, %v", compressor, kind(s), s.Err)
		}
		if s := Unwrap(file[:len(file)-1], Options{}); !isBroken(s) {
			t.Errorf("%q, cut: %q, %v", compressor, kind(s), s.Err)
		}
	}
}

func TestAFileCutBetweenUnrealsBlocksIsNotProved(t *testing.T) {
	if s := Unwrap(proxyFile("", compressZlib, flatSave(2*testChunk)), Options{}); s.Proved || s.Err != nil {
		t.Errorf("proved %v, %v", s.Proved, s.Err)
	}
}

func TestAGamesHeaderBeforeUnrealsBlocksIsPutRight(t *testing.T) {
	file := func(payload []byte) []byte {
		body := proxyFile("\x03", compressZlib, payload)
		sum := md5.Sum(body)
		return slices.Concat([]byte("\x0d\x00\x00\x00Persistent_Level"), longs(len(payload)), sum[:], body)
	}
	edited := testkit.Save(50, 1)
	if s := Unwrap(file(testkit.Save(30, 0)), withSecret); !bytes.Equal(made(s.Rewrap(edited)), file(edited)) {
		t.Error("its size or its digest is not that of the new content")
	}
}

func TestUnrealsBlocksInsideAnotherFormatAreNoLayer(t *testing.T) {
	body := proxyFile("", compressZlib, testkit.Save(30, 0))
	padding := make([]byte, maxHeader)
	for _, file := range [][]byte{
		slices.Concat([]byte("GVAS"), padding, body), slices.Concat(padding, body, []byte("None")),
	} {
		if s := Unwrap(file, withSecret); len(s.Layers) > 0 {
			t.Errorf("%.8q: %q", file, kind(s))
		}
	}
}

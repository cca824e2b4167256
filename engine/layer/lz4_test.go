package layer

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"savescope/engine/internal/testkit"
)

func TestLZ4FramesKeepTheirSettings(t *testing.T) {
	t.Parallel()
	old, edited := testkit.Save(1000, 0), testkit.Save(1100, 1)
	path := filepath.Join(t.TempDir(), "save")
	testkit.Must(t, os.WriteFile(path, old, 0o600))
	const independent = 1 << 5
	for _, flags := range [][]string{{}, {"-B4", "-BD"}, {"-B5", "-BX", "--content-size"}, {"--no-frame-crc"}} {
		file := testkit.Run(t, nil, "lz4", append(flags, "-c", path)...)
		s := Unwrap(file, Options{})
		if !bytes.Equal(s.Payload, old) || s.Proved == slices.Contains(flags, "--no-frame-crc") {
			t.Fatalf("%q: %q, proved %v, %v", flags, kind(s), s.Proved, s.Err)
		}
		again := made(s.Rewrap(edited))
		sameSettings := again[4] == file[4]|independent && again[5] == file[5]
		if !sameSettings || !bytes.Equal(testkit.Run(t, again, "lz4", "-d"), edited) {
			t.Errorf("%q: %x is put back as %x", flags, file[:7], again[:7])
		}
	}
}

func TestSeveralLZ4FramesKeepTheirBounds(t *testing.T) {
	frame := Unwrap(fixture(t, "lz4.lz4"), Options{})
	frames := func(contents ...string) (file []byte) {
		for _, content := range contents {
			file = append(file, made(frame.Rewrap([]byte(content)))...)
		}
		return file
	}
	s := Unwrap(frames("[1]\n", "[2]\n", "[3]\n"), Options{})
	if !bytes.Equal(made(s.Rewrap([]byte("[1]\n[2000]\n[3]\n"))), frames("[1]\n", "[2000]\n", "[3]\n")) {
		t.Error("the frames end in other places")
	}
	for _, payload := range []string{"", "[", "[1]\n", "x", "[1]\n[2]\n[3]\n[4]\n"} {
		checkRewrap(t, s, []byte(payload), Options{})
	}
}

func TestLOVEReadsItsLZ4OnceItIsPutBack(t *testing.T) {
	t.Parallel()
	love := func(input []byte, function string) []byte {
		game := t.TempDir()
		for name, code := range map[string]string{
			"conf.lua": "function love.conf(t) t.window, t.modules.audio, t.modules.graphics = nil, false, false end",
			"main.lua": "io.write((love.data." + function + `("string", "lz4", io.read("*a")))) os.exit(0)`,
		} {
			testkit.Must(t, os.WriteFile(filepath.Join(game, name), []byte(code), 0o600))
		}
		return testkit.Run(t, input, "love", game)
	}
	old, edited := []byte("return {gold=1}"), testkit.Save(1000, 0)
	s := Unwrap(love(old, "compress"), Options{})
	if kind(s) != "lz4" || !bytes.Equal(s.Payload, old) {
		t.Fatalf("%q, %v", kind(s), s.Err)
	}
	if !bytes.Equal(love(made(s.Rewrap(edited)), "decompress"), edited) {
		t.Error("LÖVE reads something else")
	}
}

func TestABlockArrayGrowsPastEachWidthOfItsHeaders(t *testing.T) {
	s := Unwrap(fixture(t, "python-array.msgpack"), Options{})
	for _, size := range []int{100, 200, 300, 14 * packedMinBlock, 15 * packedMinBlock, 90 * packedMinBlock} {
		checkRewrap(t, s, flatSave(size), Options{})
	}
}

func TestACutLZ4IsSalvaged(t *testing.T) {
	save := testkit.Save(2000, 0)
	for _, name := range []string{"lz4.lz4", "love.lz4", "python-block.msgpack", "python-array.msgpack"} {
		file := made(Unwrap(fixture(t, name), Options{}).Rewrap(save))
		s := Unwrap(file[:len(file)*2/3], Options{Salvage: true, Recognise: recogniseSave})
		if s.Err != nil || len(s.Payload) < len(save)/3 || !bytes.HasPrefix(save, s.Payload) {
			t.Errorf("%s: %q, %d bytes, %v", name, kind(s), len(s.Payload), s.Err)
		}
	}
}

package quictransport

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"savescope/engine/delta"
	"savescope/engine/envelope"
)

func snapshotOf(slot, content string) envelope.Envelope {
	return envelope.Envelope{
		Type: envelope.Snapshot, Slot: slot, Payload: []byte(content),
		Size: int64(len(content)), ResultHash: envelope.Sum([]byte(content)),
	}
}

// copying is a copy-insert delta of one operation, which takes length bytes of the base from an offset.
func copying(size, length uint64, from int64) []byte {
	op := binary.AppendVarint(binary.AppendUvarint([]byte{0}, length), from)
	return slices.Concat(binary.AppendUvarint(nil, size), []byte{byte(4 * len(op))}, op, []byte{0})
}

func TestABadPeersVersionsAreTurnedDown(t *testing.T) {
	v := newVictim(t)
	r := v.listening(plainGreeting())
	base, other := envelope.Sum([]byte(victimSave)), envelope.Sum([]byte("other"))
	diff := func(encoding string, payload []byte) envelope.Envelope {
		return envelope.Envelope{Type: envelope.Diff, Encoding: encoding, Payload: payload}
	}
	positional := func(rest string) envelope.Envelope {
		return diff("positional", fmt.Appendf(nil, `{"baseHash":"%s","baseLength":%d,%s}`, base, len(victimSave), rest))
	}
	terabyte := binary.LittleEndian.AppendUint64([]byte("\x28\xb5\x2f\xfd\xe0"), 1<<40)
	for _, c := range []struct {
		e    envelope.Envelope
		want string
	}{
		{envelope.Envelope{Payload: []byte("x"), PayloadHash: other}, "Nack corrupt: payload hash differs"},
		{envelope.Envelope{Payload: []byte("x"), ResultHash: other}, "Nack corrupt: result hash differs"},
		{envelope.Envelope{Type: envelope.Diff, BaseHash: other}, "Nack base"},
		{envelope.Envelope{Type: envelope.Custom, Topic: "sync/have", ResultHash: other}, "Nack base"},
		{envelope.Envelope{Encoding: "zstd", Payload: terabyte}, "Nack refused: the file is past this node's limit"},
		{
			envelope.Envelope{Payload: []byte("x"), Size: math.MaxInt64},
			"Nack refused: the file is past this node's limit",
		},
		{
			envelope.Envelope{Encoding: "zstd", Payload: delta.Compress(make([]byte, 100)), Size: 1},
			"Nack corrupt: the file is longer than",
		},
		{diff("copy-insert", copying(1<<40, 5, 0)), "Nack refused: the file is past this node's limit"},
		{diff("copy-insert", copying(5, 5, 7)), "Nack base"},
		{diff("copy-insert", copying(5, 5, math.MaxInt64)), "Nack base"},
		{diff("copy-insert", copying(5, 5, -1)), "Nack corrupt"},
		{diff("copy-insert", copying(5, math.MaxUint64, 0)), "Nack corrupt"},
		{positional(`"newLength":1099511627776`), "Nack refused: the file is past this node's limit"},
		{positional(`"newLength":5,"chunks":[{"offset":5,"data":[1]}]`), "Nack corrupt"},
		{positional(`"newLength":5,"chunks":[{"offset":-1,"data":[1]}]`), "Nack corrupt"},
		{diff("layered", binary.AppendUvarint(nil, 1<<40)), "Nack corrupt"},
	} {
		c.e.Slot = "slot"
		r.offer(c.e)
		says(t, r.answer(), c.want)
	}
	v.stillServes()

	sound := diff("copy-insert", copying(5, 5, 6)) // so it was not copying that the node objected to
	sound.Slot = "copy"
	r.offer(snapshotOf("copy", victimSave))
	says(t, r.answer(), "Ack")
	r.offer(sound)
	says(t, r.answer(), "Ack")
	v.holds("copy", victimSave[6:])
}

func TestABadPeersNamesStayInsideTheFolder(t *testing.T) {
	v := newVictim(t)
	outside := filepath.Join(v.root, "outside")
	must(t, os.Mkdir(outside, 0o755))
	must(t, os.WriteFile(filepath.Join(outside, "secret"), []byte("secret"), 0o644))
	for name, target := range map[string]string{
		"out": "../outside", "abs": outside, "file": "../outside/secret",
		"dangling": "../outside/new", "here": ".", "alias": "slot",
	} {
		if err := os.Symlink(target, filepath.Join(v.folder, name)); err != nil {
			t.Skipf("no links here: %v", err)
		}
	}
	r := v.listening(plainGreeting())
	for _, name := range []string{
		"..", ".", "../outside/secret", filepath.Join(outside, "secret"), "a/../../outside/secret",
		"slot/x", "slot.bak", "x\x00",
		"out/secret", "out/new/x", "abs/secret", "file", "dangling", "here/slot", "alias",
	} {
		r.offer(snapshotOf(name, "planted"))
		says(t, name+": "+r.answer(), "Nack")
		r.offer(envelope.Envelope{Type: envelope.Custom, Topic: "sync/have", Slot: name, Deleted: true})
		r.answer() // to delete what is not there is no fault
	}
	var files []string
	must(t, filepath.WalkDir(v.root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type()&fs.ModeSymlink == 0 {
			files = append(files, filepath.ToSlash(path[len(v.root):]))
		}
		return err
	}))
	if got := strings.Join(files, " "); got != " /outside /outside/secret /saves /saves/slot" {
		t.Errorf("there are now: %s", got)
	}
	v.holds("file", "secret")
	v.holds("../outside/secret", "secret")
	v.stillServes()
}

func TestWhatNoPeerWouldSendEndsOnlyThatLink(t *testing.T) {
	v := newVictim(t)
	index := func(r *rogue, page fields) []byte {
		return r.frame(envelope.Envelope{Type: envelope.Custom, Topic: "sync/index", Payload: page.encode(t)})
	}
	for want, attack := range map[string]func(*rogue){
		"4294967295 bytes is past the limit": func(r *rogue) { begin(t, r.link, -1, nil) },
		"read CBOR envelope": func(r *rogue) {
			begin(t, r.link, 11, []byte("\xa1\x07\x5b\x7f\xff\xff\xff\xff\xff\xff\xff"))
		},
		"read CBOR envelope: EOF": func(r *rogue) { begin(t, r.link, 0, nil) },
		"a field of 2000 bytes":   func(r *rogue) { r.offer(snapshotOf(strings.Repeat("x", 2000), "x")) },
		"has 2000 counters": func(r *rogue) {
			r.offer(envelope.Envelope{Vector: make(envelope.Vector, 2000)})
		},
		"read index: a page of": func(r *rogue) {
			must(t, r.Send(t.Context(), envelope.ChannelReliable, index(r, fields{9: make([]byte, 1<<20)})))
		},
	} {
		r := v.greeted(plainGreeting())
		attack(r)
		says(t, r.ended(), want)
		v.stillServes()
	}
}

func TestAPeerThatAsksAndNeverReadsIsDropped(t *testing.T) {
	v := newVictim(t)
	r := v.greeted(plainGreeting())
	payload := fields{1: strings.Repeat("x", 1000), 3: true, 4: true}.encode(t)
	ask := r.frame(envelope.Envelope{Type: envelope.Custom, Topic: "sync/index", Payload: payload})
	for i := 0; i < 5000 && r.Send(t.Context(), envelope.ChannelReliable, ask) == nil; i++ {
	}
	says(t, r.ended(), "resyncs are waiting")
	v.stillServes()
}

func TestAFloodHoldsUpNoOtherPeer(t *testing.T) {
	v := newVictim(t)
	r := v.listening(plainGreeting())
	staysWithin(t, 40, func() {
		for round := range 20 {
			for i := range 100 {
				r.offer(envelope.Envelope{Slot: fmt.Sprint(round, "/", i), ResultHash: envelope.Hash{1}})
				ping := r.frame(envelope.Envelope{Type: envelope.Ping})
				must(t, r.Send(t.Context(), envelope.ChannelUnreliable, ping))
				ack := r.frame(envelope.Envelope{Type: envelope.Ack, Slot: "slot"})
				must(t, r.Send(t.Context(), envelope.ChannelControl, ack))
			}
			if round%5 == 0 {
				v.stillServes()
			}
			for range 100 {
				says(t, r.answer(), "Nack corrupt")
			}
		}
	})
}

func TestStalledFramesTakeBoundedMemory(t *testing.T) {
	v := newVictim(t)
	r := v.greeted(plainGreeting())
	piece := make([]byte, 256<<10)
	staysWithin(t, 160, func() {
		var written atomic.Int64
		for i := range 60 {
			size := []int{victimLimit, 4 << 20}[i%2]
			stream := begin(t, r.link, size+1, nil)
			go func() {
				for left := size; left > 0; left -= len(piece) {
					if _, err := stream.Write(piece); err != nil {
						return // the test has ended
					}
					written.Add(1)
				}
			}()
		}
		for last := int64(-1); last != written.Load(); time.Sleep(300 * time.Millisecond) {
			last = written.Load()
		}
		v.stillServes()
	})
}

func TestSmallFramesThatUnpackToLargeFilesTakeBoundedMemory(t *testing.T) {
	v := newVictim(t)
	r := v.listening(plainGreeting())
	bomb := delta.Compress(make([]byte, victimLimit))
	staysWithin(t, 100, func() {
		for i := range 48 {
			r.offer(envelope.Envelope{
				Slot: fmt.Sprint(i), Encoding: "zstd", Payload: bomb,
				Size: []int64{0, 1, victimLimit}[i%3], ResultHash: envelope.Hash{1},
			})
		}
		v.stillServes()
		for range 48 {
			says(t, r.answer(), "Nack corrupt")
		}
	})
}

func TestListsOfNothingTakeBoundedMemory(t *testing.T) {
	v := newVictim(t)
	list := "[" + strings.Repeat("{},", 2<<20) + "{}]"
	// 5,000,000 operations that each copy the base's first byte
	ops := delta.Compress(append([]byte{0, 1, 0}, bytes.Repeat([]byte{0, 1, 1}, 5_000_000)...))
	header := binary.AppendUvarint(binary.AppendUvarint(nil, victimLimit), uint64(4*len(ops)+2))
	crumbs := slices.Concat(header, ops, []byte{0})
	staysWithin(t, 80, func() {
		r := v.listening(plainGreeting())
		payloads := map[string][]byte{"positional": []byte(`{"chunks":` + list + "}"), "copy-insert": crumbs}
		for encoding, payload := range payloads {
			r.offer(envelope.Envelope{
				Type: envelope.Diff, Slot: "slot", Encoding: encoding, Payload: payload, Size: victimLimit,
			})
			says(t, r.answer(), "Nack corrupt: delta is malformed")
		}
		greeting := plainGreeting()
		greeting[6] = "json"
		r = v.greeted(greeting)
		must(t, r.Send(t.Context(), envelope.ChannelDiff, []byte(`{"vector":`+list+"}")))
		says(t, r.ended(), "version vector is too long")
	})
	v.stillServes()
}

func TestFramesThatWaitTheirTurnAllArrive(t *testing.T) {
	r, l := dialRaw(t, nil)
	frame, sent := make([]byte, testFrameLimit), make(chan error, 44)
	for i := range cap(sent) {
		size := 600_000
		if i < 2*hugeAtOnce {
			size = len(frame)
		}
		go func() { sent <- l.Send(t.Context(), envelope.ChannelSnapshot, frame[:size]) }()
	}
	for range cap(sent) {
		next(t, r.frames)
	}
	for range cap(sent) {
		must(t, next(t, sent))
	}
}

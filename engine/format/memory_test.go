package format_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/memory"
	"savescope/engine/tree"
)

// These tests are not parallel, since the process has one budget of memory.

func manyObjects(count int) []byte {
	return []byte(`{"gold":5,"items":[` + strings.Repeat(`{"a":1,"b":2,"c":3},`, count) + `0]}`)
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAnEditOfJSONNeedsRoomForTwoTreesAndKeepsNone(t *testing.T) {
	const treeSize = 16 << 20
	data := manyObjects(50_000)
	doc := format.Open(data, layer.Options{MaxMemory: 3 * treeSize})
	before := liveHeap()
	edited, err := doc.Edit(format.Request{Op: format.Set, At: tree.Trail{0}, Value: "7"})
	if err != nil {
		t.Fatal(err)
	}
	if kept := liveHeap() - before; kept > 2*int64(len(data)) || edited.New.Text != "7" {
		t.Errorf("the edit keeps %d bytes, and reads back as %s", kept, edited.New.Text)
	}
	runtime.KeepAlive(doc)
}

func TestAnEditOfAGraphKeepsToMaxMemory(t *testing.T) {
	const dotnetHeader = "\x00\x01\x00\x00\x00\xff\xff\xff\xff\x01\x00\x00\x00\x00\x00\x00\x00"
	const lists, length = 120, 200
	rubyList := "[\x01\xc8" + strings.Repeat("T", length)
	dotnet := dotnetHeader + "\x10\x01\x00\x00\x00\x78\x00\x00\x00"
	for i := range byte(lists) {
		dotnet += "\x0f" + string([]byte{i + 2, 0, 0, 0, length, 0, 0, 0}) + strings.Repeat("\x01", 1+length)
	}
	for name, data := range map[string]string{
		"marshal": "\x04\x08[\x7d" + strings.Repeat(rubyList, lists), "binaryformatter": dotnet + "\x0b",
	} {
		refused := 0
		for limit := int64(1 << 20); ; limit += limit / 4 {
			doc := format.Open([]byte(data), layer.Options{MaxMemory: limit})
			if doc.Tree == nil && doc.Refusal != nil {
				continue
			}
			_, err := doc.Set(tree.Trail{0, 0}, "false")
			if err == nil {
				break
			}
			if !errors.As(err, new(*memory.Refusal)) {
				t.Fatalf("%s within %d bytes: %v", name, limit, err)
			}
			refused++
		}
		if refused == 0 {
			t.Errorf("%s is edited in no more memory than it takes to open it", name)
		}
	}
}

// nesting returns JSON that holds each document as Base64 of gzip.
func nesting(t *testing.T, documents ...[]byte) []byte {
	var members []string
	for i, document := range documents {
		packed, err := layer.Gzip(document)
		if err != nil {
			t.Fatal(err)
		}
		members = append(members, fmt.Sprintf(`"m%d":"%s"`, i, base64.StdEncoding.EncodeToString(packed)))
	}
	return []byte("{" + strings.Join(members, ",") + "}")
}

func TestNestedDocumentsStayClosedAfterTwoArePastALimit(t *testing.T) {
	small, large := manyObjects(1), manyObjects(10_000)
	doc := format.Open(nesting(t, large, small, large, small), layer.Options{MaxPayload: 100_000})
	for i, want := range []bool{false, true, false, false} {
		if doc.Tree.Children[i].Embedded != want {
			t.Errorf("member %d is open: %v", i, !want)
		}
	}
}

func TestNestedDocumentsAtAnyDepthShareMaxPayloadSize(t *testing.T) {
	inner := nesting(t, manyObjects(3000))
	doc := format.Open(nesting(t, inner, inner), layer.Options{MaxPayload: 100_000})
	if doc.Tree.At(tree.Trail{0, 0}).Branch() == doc.Tree.Children[1].Children[0].Branch() {
		t.Error("two payloads of 60 kB are treated alike, where only one fits")
	}
}

func TestASaveSaysThatANestedDocumentHadNoRoom(t *testing.T) {
	opts := layer.Options{MaxMemory: 24 << 20}
	data := nesting(t, manyObjects(40_000))
	first := format.Open(data, opts)
	second := format.Open(data, opts)
	if first.Refusal != nil || second.Refusal == nil || !second.Refusal.Crowded {
		t.Errorf("the first is refused with %v, and the second with %v", first.Refusal, second.Refusal)
	}
	runtime.KeepAlive(first)
}

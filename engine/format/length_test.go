package format_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

// lengthStyles put a length before a text.
var lengthStyles = map[string]func(text string) []byte{
	"7 bits": func(s string) []byte { return append(binary.AppendUvarint(nil, uint64(len(s))), s...) },
	"little": func(s string) []byte { return append(binary.LittleEndian.AppendUint32(nil, uint32(len(s))), s...) },
	"big":    func(s string) []byte { return append(binary.BigEndian.AppendUint32(nil, uint32(len(s))), s...) },
}

// ofLength fills a pattern with letters up to a length.
func ofLength(pattern string, length int) string {
	return fmt.Sprintf(pattern, strings.Repeat("a", length-len(pattern)+len("%s")))
}

func TestJSONAfter16Or64BitsOfLengthIsEditedAndHeldIfCut(t *testing.T) {
	for style, number := range map[string]func(int) []byte{
		"little": func(n int) []byte { return binary.LittleEndian.AppendUint16(nil, uint16(n)) },
		"Java":   func(n int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(n)) },
		"64":     func(n int) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n)) },
	} {
		file := func(length int) []byte { return append(number(length), ofLength(`{"s":"%s"}`, length)...) }
		for length := 20; length < 2300; length += 1 + length/300 {
			doc := formattest.Open(t, file(length))
			if doc.Kind() != "length › json" || doc.Proof != format.Whole {
				t.Fatalf("%s, %d: %+v", style, length, doc.Verdict)
			}
			edited, err := doc.Set(formattest.TrailTo(t, doc, "s"), strings.Repeat("a", length-len(`{"s":""}`)+1))
			if eitherOrder := style != "64" && length%0x0101 == 0; (err != nil) != eitherOrder {
				t.Fatalf("%s, %d: the edit ends with %v", style, length, err)
			}
			if err == nil && !slices.Equal(edited, file(length+1)) {
				t.Fatalf("%s, %d: the edit gives %.20q", style, length, edited)
			}
		}
		if cut := formattest.Open(t, file(500)[:300]); cut.Proof != format.Broken {
			t.Errorf("%s, cut: %+v", style, cut.Verdict)
		}
		doc := formattest.Open(t, file(50))
		if _, err := doc.Set(formattest.TrailTo(t, doc, "s"), "😀"); (err != nil) != (style == "Java") {
			t.Errorf("%s, an emoji: %v", style, err)
		}
	}
}

func TestTheStartOfATextIsNoLength(t *testing.T) {
	for _, text := range []string{"\r\n" + ofLength(`{"s":"%s"}`, 0x0a0d), "  " + ofLength(`{"s":"%s"}`, 0x2020)} {
		if doc := formattest.Open(t, []byte(text)); doc.Kind() != "json" {
			t.Errorf("%.9q: %+v", text, doc.Verdict)
		}
	}
}

func TestPlainTextsWithBracketsAreLines(t *testing.T) {
	for _, text := range []string{
		"0 {\r77", "x[1, 2", "A<b>bold", "[Player]\nBob", "[INFO] saved\r\n", "[559] sword\n[501] shield\n",
		"[2024/01/02 12:00:01,5] saved\n", "['axe', 'bow']",
	} {
		doc := formattest.Open(t, []byte(text))
		if doc.Kind() != "text" || doc.Proof != format.Opaque || doc.NotEditable() != nil {
			t.Errorf("%q: %+v", text, doc.Verdict)
		}
	}
}

func TestJSONAfterItsLengthOpensAndIsEdited(t *testing.T) {
	t.Parallel()
	lengths := []int{1<<14 - 1, 1 << 14, 1 << 16}
	for length := 8; length < 600; length++ {
		lengths = append(lengths, length)
	}
	for style, prefixed := range lengthStyles {
		for _, length := range lengths {
			save := prefixed(ofLength(`{"s":"%s"}`, length))
			doc := formattest.Open(t, save)
			// A length of 91 is a bracket, so that file may also be a list that is cut short.
			if doc.Kind() != "length › json" || (doc.Proof == format.Whole) == (save[0] == '[' && style == "7 bits") {
				t.Fatalf("%s, %d: %+v", style, length, doc.Verdict)
			}
			edited, err := doc.Set(formattest.TrailTo(t, doc, "s"), strings.Repeat("a", length-len(`{"s":""}`)+1))
			testkit.Must(t, err)
			if want := prefixed(ofLength(`{"s":"%s"}`, length+1)); !slices.Equal(edited, want) {
				t.Fatalf("%s, %d: the edit gives %.20q", style, length, edited)
			}
		}
	}
}

func TestBinaryWriterJSONIsNeverAnotherFormat(t *testing.T) {
	t.Parallel()
	const everyOneUpTo, longest = 3000, 70_000
	for length := len("{}"); length <= longest; length++ {
		// A stride of 127 still gives the length every first byte, with each later one.
		if length > everyOneUpTo && length%127 != 0 {
			continue
		}
		for _, mark := range []string{"", "\ufeff"} {
			text := "{" + strings.Repeat(" ", length-len("{}")) + "}"
			if length >= len(`{"s":""}`) {
				text = ofLength(`{"s":"%s"}`, length)
			}
			if v := format.Check(lengthStyles["7 bits"](mark+text), layer.Options{}); v.Kind() != "length › json" {
				t.Fatalf("%d bytes after %q: %+v", length, mark, v)
			}
		}
	}
}

func TestATextBeforeAnOldTailIsEdited(t *testing.T) {
	for style, prefixed := range lengthStyles {
		const tail = "\xa9\",\"level\":12}"
		doc := formattest.Open(t, append(prefixed(`{"hp":1}`), tail...))
		edited, err := doc.Set(formattest.TrailTo(t, doc, "hp"), "250")
		if want := append(prefixed(`{"hp":250}`), tail...); err != nil || !slices.Equal(edited, want) {
			t.Errorf("%s: %q, %v", style, edited, err)
		}
		// A second text is more of the save, and may be a checksum of the first.
		doc = formattest.Open(t, slices.Concat(prefixed(`{"hp":1}`), prefixed(ofLength(`{"sum":"%s"}`, 42))))
		if _, err := doc.Set(formattest.TrailTo(t, doc, "json.hp"), "250"); err == nil {
			t.Errorf("%s: it was edited before a second text", style)
		}
	}
}

func TestWhatFollowsATextAndItsLengthIsShownAndProvesNothing(t *testing.T) {
	save := append(lengthStyles["7 bits"](`{"hp":1}`), 7, 0, 0, 0)
	formattest.WantTree(t, save, "json", format.Unparsed, "{json: {hp: 1}, trailing: <4 B> 07 00 00 00}")
	doc := formattest.Open(t, save)
	if _, err := doc.Set(formattest.TrailTo(t, doc, "json.hp"), "2"); err == nil {
		t.Error("it was edited")
	}
	if doc := formattest.Open(t, append(lengthStyles["7 bits"](`{"hp":1}`), 0, 0)); doc.Proof == format.Whole {
		t.Error("with zeros after it, it is whole")
	}
}

func TestTheFirstLetterOfATextIsNoLength(t *testing.T) {
	for _, text := range []string{
		ofLength("ammo=3\nname=%s\n", 'a'+1), ofLength("Hello, %s", 'H'+1), ofLength(`[["%s"]]`, '['+1),
		"[" + ofLength(`{"s":"%s"}`, '[') + ",{}]",
	} {
		if doc := formattest.Open(t, []byte(text)); len(doc.Layers) > 0 {
			t.Errorf("%q is %s", text, doc.Kind())
		}
	}
}

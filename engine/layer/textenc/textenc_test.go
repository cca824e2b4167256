package textenc_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"savescope/engine/layer/textenc"
)

func TestATextIsDecodedAndEditedInItsOwnEncoding(t *testing.T) {
	for _, c := range []struct{ data, mark, edited string }{
		{"<?é", "", "<?x"},
		{"\xef\xbb\xbf<?é", "\xef\xbb\xbf", "\xef\xbb\xbf<?x"},
		{"\xff\xfe<\x00?\x00\xe9\x00", "\xff\xfe", "\xff\xfe<\x00?\x00x\x00"},
		{"\xfe\xff\x00<\x00?\x00\xe9", "\xfe\xff", "\xfe\xff\x00<\x00?\x00x"},
		{"<\x00?\x00\xe9\x00", "", "<\x00?\x00x\x00"},
		{"\x00<\x00?\x00\xe9", "", "\x00<\x00?\x00x"},
	} {
		data := []byte(c.data)
		if text, mark := textenc.Text(data), textenc.Detect(data).Mark; string(text) != "<?é" || mark != c.mark {
			t.Errorf("%q is %q, with the mark %q", c.data, text, mark)
		}
		if got, err := textenc.Splice(data, 2, len("<?é"), "x"); err != nil || string(got) != c.edited {
			t.Errorf("%q is edited to %q (%v), want %q", c.data, got, err, c.edited)
		}
	}
}

func wide(t *testing.T, text string, order unicode.Endianness) []byte {
	t.Helper()
	data, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestUTF16WithNoMarkIsDecodedInEitherOrder(t *testing.T) {
	for _, text := range []string{
		"{}", `{"a":1}`, "[a]\r\nb=1\r\n", "return {1}\x00", "é = 1\nb = 2\n", `{"a":"😀"}` + "\x00\x00\x00",
		`{"名":"` + strings.Repeat("勇者", 400) + `"}`, `{"name":"Bob` + "\x00\x00" + `"}`,
		`{"a":"x` + strings.Repeat("😀", 400) + `"}`,
	} {
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			if got := textenc.Text(wide(t, text, order)); string(got) != text {
				t.Errorf("%.40q became %.40q", text, got)
			}
		}
	}
}

func TestBinaryDataIsNotTakenForUTF16(t *testing.T) {
	for _, data := range []string{
		"", "\xff", "\xef\xbb", "\xff\xff", "{\x00", "[\x001\x00", "{\x00\x00\x00d\x00\x00\x00",
		"[\x001\x00,\x002\x00\x01\x00", "[\x001\x00,\x002\x00\x00\x00A\x00", "[\x001\x00,\x002\x00\x00\xdcA\x00",
		"[\x001\x00,\x002\x00\xff\xff", "plain text\x00", "\x00\x00\x00{\x00\x00\x00}",
	} {
		if text, ok := textenc.Decode([]byte(data)); !ok || string(text) != data {
			t.Errorf("%q became %q", data, text)
		}
	}
}

func TestAnEditThatWouldChangeOtherBytesIsRefused(t *testing.T) {
	for _, data := range []string{"\xef\xbb\xbfa\xe9", "\xff\xfea\x00\x00\xd8"} {
		if got, err := textenc.Splice([]byte(data), 0, 1, "b"); err == nil {
			t.Errorf("%q became %q", data, got)
		}
	}
}

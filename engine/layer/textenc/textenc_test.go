package textenc_test

import (
	"testing"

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

func TestDecodeGoesOnlyByAMark(t *testing.T) {
	for _, data := range []string{"", "\xff", "\xef\xbb", "\xff\xff", "<\x00?\x00"} {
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

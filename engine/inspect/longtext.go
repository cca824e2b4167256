package inspect

import (
	"bytes"
	"crypto/rand"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// longTexts gets long strings and numbers past a JSON encoder, which would hold each whole, escaped, in a buffer that
// it grows by copying. The encoder is given a marker in place of each, and writes to the longTexts, which then puts
// the text there piece by piece. A nil longTexts gives the encoder everything.
type longTexts struct {
	out     io.Writer
	marker  []byte     // a JSON string that is random, so that no save has it
	waiting []longText // for the markers that are still in the encoder's buffer, in order
}

type longText struct {
	text     string
	isNumber bool
}

func newLongTexts(out io.Writer) *longTexts {
	return &longTexts{out: out, marker: []byte(`"` + rand.Text() + `"`)}
}

func (l *longTexts) string(out *jsontext.Encoder, text string) error {
	if l == nil || len(text) <= PieceSize {
		return out.WriteToken(jsontext.String(text))
	}
	l.waiting = append(l.waiting, longText{text: text})
	return out.WriteValue(l.marker)
}

func (l *longTexts) number(out *jsontext.Encoder, text string) error {
	if l == nil || len(text) <= PieceSize {
		return out.WriteValue(jsontext.Value(text))
	}
	l.waiting = append(l.waiting, longText{text: text, isNumber: true})
	return out.WriteValue(l.marker)
}

// Write takes the encoder's output, which always ends between two tokens.
func (l *longTexts) Write(encoded []byte) (int, error) {
	rest := encoded
	for len(l.waiting) > 0 {
		before, after, found := bytes.Cut(rest, l.marker)
		if !found {
			break
		}
		if _, err := l.out.Write(before); err != nil {
			return 0, err
		}
		if err := l.waiting[0].writeTo(l.out); err != nil {
			return 0, err
		}
		rest, l.waiting = after, l.waiting[1:]
	}
	if _, err := l.out.Write(rest); err != nil {
		return 0, err
	}
	return len(encoded), nil
}

func (t longText) writeTo(out io.Writer) error {
	quote := `"`
	if t.isNumber { // it has nothing to escape
		quote = ""
	}
	if _, err := io.WriteString(out, quote); err != nil {
		return err
	}
	var quoted []byte
	for piece := range Pieces(t.text) {
		quoted, _ = jsontext.AppendQuote(quoted[:0], piece) // its one error is for bad UTF-8, which it has replaced
		if _, err := out.Write(quoted[1 : len(quoted)-1]); err != nil {
			return err
		}
	}
	_, err := io.WriteString(out, quote)
	return err
}

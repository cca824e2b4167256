package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/layer/textenc"
)

// Under returns the document as the content of a wrapping that is no layer of ours. Every change goes through wrap.
func (d *Document) Under(wrap func([]byte) ([]byte, error)) *Document {
	inner := *d
	inner.stack = d.stack.Under(wrap)
	return &inner
}

// FromEditor undoes what a text editor does unasked to a copy of the payload. The result has the payload's encoding,
// its byte order mark and its line ends, and ends with one only if the payload does. Binary content stays as it is.
func (d *Document) FromEditor(content []byte) ([]byte, error) {
	old := d.Text()
	if !d.isText() || bytes.Equal(content, d.Payload) {
		return content, nil
	}
	lf, crlf := []byte("\n"), []byte("\r\n")
	text := textenc.Text(content)
	if !hasOnlyText(text) && hasOnlyText(old) {
		return content, nil
	}
	if pairs := bytes.Count(old, crlf); pairs == 0 {
		text = bytes.ReplaceAll(text, crlf, lf)
	} else if pairs == bytes.Count(old, lf) {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, crlf, lf), lf, crlf)
	}
	if line, ended := bytes.CutSuffix(text, lf); ended && !bytes.HasSuffix(old, lf) {
		text = bytes.TrimSuffix(line, []byte("\r"))
	}
	if utf8.Valid(old) && !utf8.Valid(text) {
		return nil, fmt.Errorf("it is not UTF-8 %s", placeIn(text, validPrefix(text)))
	}
	return d.Encode(text)
}

func (d *Document) isText() bool {
	if d.format == nil {
		return len(d.Payload) > 0 && hasOnlyText(d.Text())
	}
	return d.text || d.format.editor.Text
}

func hasOnlyText(text []byte) bool {
	return lex.OnlyText(text) && bytes.IndexByte(text, 0) < 0
}

func validPrefix(text []byte) (size int) {
	for {
		r, width := utf8.DecodeRune(text[size:])
		if r == utf8.RuneError && width <= 1 {
			return size
		}
		size += width
	}
}

// Accepts says where another payload stops being of the document's format, or returns nil. It returns nil for any
// payload if the document's own cannot be read to its end.
func (d *Document) Accepts(payload []byte) error {
	if d.format == nil {
		return nil
	}
	was, _ := d.format.read(d.Payload, nil)
	if was.Proof == Unparsed && !was.Ended && !was.Early {
		return nil
	}
	now, claimed := d.format.read(payload, nil)
	if d.IsJSON() && strictJSONFault(d.Text()) < 0 { // Our reader takes dialects, which this game's need not.
		if at := strictJSONFault(textenc.Text(payload)); at >= 0 {
			now, claimed = decode.Reading{Proof: Unparsed, At: at}, true
		}
	}
	switch {
	case !claimed && d.IsJSON() && isOneJSONLine(payload): // JSON Lines that is left with one record
		return nil
	case !claimed:
		return d.whyNotClaimed(payload)
	case now.Early, now.Proof == Broken:
		return fmt.Errorf("it ends before its %s does", d.Format)
	case now.Ended && was.Ended, !now.Stops():
		return nil
	case d.isText():
		return fmt.Errorf("it stops being %s %s", d.Format, placeIn(textenc.Text(payload), now.At))
	}
	return fmt.Errorf("it stops being %s at byte %d", d.Format, now.At)
}

func isOneJSONLine(payload []byte) bool {
	text := bytes.TrimSpace(textenc.Text(payload))
	return bytes.HasPrefix(text, []byte("{")) && !bytes.Contains(text, []byte("\n")) && jsontext.Value(text).IsValid()
}

// strictJSONFault returns the offset at which a text stops being standard JSON values, or -1.
func strictJSONFault(text []byte) int {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	in := jsontext.NewDecoder(bytes.NewBuffer(text), lenient...)
	for {
		err := in.SkipValue()
		if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return int(fault.ByteOffset)
		} else if errors.Is(err, io.EOF) {
			return -1
		} else if err != nil {
			return int(in.InputOffset())
		}
	}
}

// placeIn words an offset as an editor shows it, with the text that starts there.
func placeIn(text []byte, at int) string {
	at = min(at, len(text))
	before := text[:at]
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	if at == len(text) {
		return fmt.Sprintf("at line %d, column %d, where it ends", line, column)
	}
	rest, _, _ := bytes.Cut(text[at:], []byte("\n"))
	return fmt.Sprintf("at line %d, column %d, before %.20q", line, column, bytes.TrimSuffix(rest, []byte("\r")))
}

// IsArchive reports whether the last of the document's layers has members, of which there may be none.
func (d *Document) IsArchive() bool { return d.stack.Members != nil }

// Keyed reports whether the writer of the document's payload must have had the password that it was opened with.
func (d *Document) Keyed() bool { return d.stack.Keyed }

// LayerErr says why the last layer of a Wrapped document stayed on.
func (d *Document) LayerErr() error { return d.stack.Err }

// CannotRewrap says which of the document's layers cannot be put back, or returns nil.
func (d *Document) CannotRewrap() error { return d.stack.CannotRewrap() }

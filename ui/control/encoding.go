package control

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/replica"
)

const (
	jsonType = "application/json"
	rawType  = "application/octet-stream"

	// requestParameter, in the URL's query, holds the JSON of a request whose body is a file's content.
	requestParameter = "request"

	// maxBody is far above any save. It keeps a wrong Content-Length from being allocated.
	maxBody = min(8<<30, math.MaxInt)
)

// jsonOptions make every request and reply cross the socket unchanged. Ordinary values look as they do in the output
// of --json. A value that plain JSON would alter or refuse has a second form; each function below handles only that,
// and leaves the rest to the default by returning errors.ErrUnsupported.
var jsonOptions = json.JoinOptions(
	json.FormatNilSliceAsNull(true),
	json.WithMarshalers(json.JoinMarshalers(
		json.MarshalToFunc(writeText[string]),
		json.MarshalToFunc(writeText[replica.Side]),
		json.MarshalToFunc(writeText[config.Bound]),
		json.MarshalToFunc(writeText[api.EventKind]),
		json.MarshalToFunc(writeText[api.CopyKind]),
		json.MarshalToFunc(writeFloat),
		json.MarshalToFunc(writeTime),
		json.MarshalToFunc(writeDuration),
	)),
	json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFromFunc(readText[string]),
		json.UnmarshalFromFunc(readText[replica.Side]),
		json.UnmarshalFromFunc(readText[config.Bound]),
		json.UnmarshalFromFunc(readText[api.EventKind]),
		json.UnmarshalFromFunc(readText[api.CopyKind]),
		json.UnmarshalFromFunc(readFloat),
		json.UnmarshalFromFunc(readTime),
		json.UnmarshalFromFunc(readDuration),
		json.UnmarshalFromFunc(readSize),
	)),
)

// invalidText is text that is not UTF-8, as a file's name can be.
type invalidText struct {
	Bytes []byte `json:"base64"`
}

func writeText[T ~string](out *jsontext.Encoder, text *T) error {
	if utf8.ValidString(string(*text)) {
		return errors.ErrUnsupported
	}
	return json.MarshalEncode(out, invalidText{[]byte(*text)})
}

func readText[T ~string](in *jsontext.Decoder, text *T) error {
	if in.PeekKind() != '{' {
		return errors.ErrUnsupported
	}
	var invalid invalidText
	err := json.UnmarshalDecode(in, &invalid)
	*text = T(invalid.Bytes)
	return err
}

// writeFloat writes NaN and the infinities as strings.
func writeFloat(out *jsontext.Encoder, number *float64) error {
	if !math.IsNaN(*number) && !math.IsInf(*number, 0) {
		return errors.ErrUnsupported
	}
	return out.WriteToken(jsontext.String(strconv.FormatFloat(*number, 'g', -1, 64)))
}

func readFloat(in *jsontext.Decoder, number *float64) error {
	if in.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	*number, err = strconv.ParseFloat(token.String(), 64)
	return err
}

// unixTime is a time that RFC 3339 cannot write, as a file's or a peer's can be.
type unixTime struct {
	Seconds     int64 `json:"unix"`
	Nanoseconds int64 `json:"nanoseconds"`
}

func writeTime(out *jsontext.Encoder, t *time.Time) error {
	_, offset := t.Zone()
	if year := t.Year(); year >= 0 && year <= 9999 && offset%60 == 0 {
		return errors.ErrUnsupported
	}
	return json.MarshalEncode(out, unixTime{t.Unix(), int64(t.Nanosecond())})
}

func readTime(in *jsontext.Decoder, t *time.Time) error {
	if in.PeekKind() != '{' {
		return errors.ErrUnsupported
	}
	var unix unixTime
	err := json.UnmarshalDecode(in, &unix)
	*t = time.Unix(unix.Seconds, unix.Nanoseconds)
	return err
}

// writeDuration writes a string such as "1m30s". JSON has no default for a duration.
func writeDuration(out *jsontext.Encoder, d *time.Duration) error {
	return out.WriteToken(jsontext.String(d.String()))
}

func readDuration(in *jsontext.Decoder, d *time.Duration) error {
	var text string
	err := json.UnmarshalDecode(in, &text)
	if err != nil {
		return err
	}
	*d, err = time.ParseDuration(text)
	return err
}

// readSize also accepts zero, which no setting may be.
func readSize(in *jsontext.Decoder, size *config.Size) error {
	var text string
	if err := json.UnmarshalDecode(in, &text); err != nil {
		return err
	}
	*size = config.Size{}
	if text == size.String() {
		return nil
	}
	return size.UnmarshalText([]byte(text))
}

// readBody reads a body into a buffer of exactly its length, if that is known. A negative length is unknown.
func readBody(body io.Reader, length int64) ([]byte, error) {
	switch {
	case length < 0:
		return io.ReadAll(body)
	case length == 0:
		return nil, nil
	case length > maxBody:
		return nil, fmt.Errorf("a body of %d bytes is too large", length)
	}
	data := make([]byte, length)
	_, err := io.ReadFull(body, data)
	return data, err
}

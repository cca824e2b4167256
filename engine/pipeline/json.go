package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JSON has no NaN or infinity, and a save must not fail for having one, so those are strings.
var jsonOptions = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.JoinMarshalers(json.MarshalToFunc(writeFloat), json.MarshalToFunc(writeFields))),
	json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFromFunc(readFloat), json.UnmarshalFromFunc(readFields),
		json.UnmarshalFromFunc(bounded[ObjectState]), json.UnmarshalFromFunc(bounded[SpawnState]),
		json.UnmarshalFromFunc(bounded[string]),
	)),
)

// bounded ends a list that is past maxList, and otherwise has its element read as usual.
func bounded[T any](in *jsontext.Decoder, _ *T) error {
	if within, read := in.StackIndex(in.StackDepth()); within == '[' && read >= maxList {
		return errLongList
	}
	return errors.ErrUnsupported
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func writeFloat(out *jsontext.Encoder, v *float64) error {
	return out.WriteToken(jsontext.Float(*v)) // which is "NaN", "Infinity" or "-Infinity" where it has to be
}

func readFloat(in *jsontext.Decoder, v *float64) error {
	if in.PeekKind() != '"' {
		return errors.ErrUnsupported // so it is read as usual
	}
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	if *v, err = strconv.ParseFloat(token.String(), 64); err != nil {
		return fmt.Errorf("%q is not a number", token.String())
	}
	return nil
}

// boxed is a field that JSON has no type of its own for. Exactly one kind of member is set.
type boxed struct {
	*Vector3
	Float *float64 `json:"float,omitzero"`
	Bytes *[]byte  `json:"bytes,omitzero"`
}

func writeFields(out *jsontext.Encoder, f *Fields) error {
	if len(f.list) > maxList {
		return errLongList
	}
	err := out.WriteToken(jsontext.BeginObject)
	for i := 0; i < len(f.list) && err == nil; i++ {
		if err = out.WriteToken(jsontext.String(f.list[i].key)); err == nil {
			err = writeField(out, &f.list[i])
		}
	}
	if err != nil {
		return err
	}
	return out.WriteToken(jsontext.EndObject)
}

func writeField(out *jsontext.Encoder, f *field) error {
	switch f.kind {
	case kindInt:
		return out.WriteToken(jsontext.Int(f.number))
	case kindBool:
		return out.WriteToken(jsontext.Bool(f.number != 0))
	case kindText:
		return out.WriteToken(jsontext.String(f.text))
	case kindVector:
		return json.MarshalEncode(out, &f.vector)
	case kindBytes:
		return json.MarshalEncode(out, boxed{Bytes: new([]byte(f.text))})
	}
	if !finite(f.vector.X) {
		return json.MarshalEncode(out, boxed{Float: &f.vector.X})
	}
	number := jsontext.AppendFloat(out.AvailableBuffer(), f.vector.X, 64)
	if !isFloat(number) {
		number = append(number, ".0"...)
	}
	return out.WriteValue(number)
}

func isFloat(number []byte) bool { return bytes.ContainsAny(number, ".eE") }

func readFields(in *jsontext.Decoder, f *Fields) error {
	if token, err := in.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return errors.New("fields must be an object")
	}
	for in.PeekKind() != '}' {
		if len(f.list) == maxList {
			return errLongList
		}
		token, err := in.ReadToken()
		if err != nil {
			return err
		}
		value := field{key: token.String()}
		if err := readField(in, &value); err != nil {
			return err
		}
		f.list = append(f.list, value)
	}
	f.sort()
	_, err := in.ReadToken()
	return err
}

func readField(in *jsontext.Decoder, f *field) error {
	switch in.PeekKind() {
	case '"':
		f.kind = kindText
		return json.UnmarshalDecode(in, &f.text)
	case '{':
		var b boxed
		if err := json.UnmarshalDecode(in, &b); err != nil {
			return err
		}
		return b.open(f)
	}
	raw, err := in.ReadValue()
	switch {
	case err != nil:
	case raw.Kind() == 't':
		f.kind, f.number = kindBool, 1
	case raw.Kind() == 'f':
		f.kind = kindBool
	case raw.Kind() != '0':
		err = errFieldType(f.key)
	case isFloat(raw):
		f.kind = kindFloat
		f.vector.X, err = strconv.ParseFloat(string(raw), 64)
	default:
		f.number, err = strconv.ParseInt(string(raw), 10, 64)
	}
	return err
}

func (b boxed) open(f *field) error {
	switch {
	case b.Vector3 != nil:
		f.kind, f.vector = kindVector, *b.Vector3
	case b.Float != nil:
		f.kind, f.vector.X = kindFloat, *b.Float
	case b.Bytes != nil:
		f.kind, f.text = kindBytes, string(*b.Bytes)
	default:
		return errFieldType(f.key)
	}
	return nil
}

func errFieldType(key string) error {
	return fmt.Errorf("the field %q has no type that a save holds", key)
}

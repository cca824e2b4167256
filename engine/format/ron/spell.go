package ron

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/loose"
	"savescope/engine/tree"
)

// speller writes values. Its methods take a value of the save that shows the type, which may be nil.
type speller struct{ src *edit.Source }

func (s speller) form(like *tree.Node) uint8 {
	span, _ := s.src.Spans.Of(like) // a value with no span takes anything, and the patch is then refused
	return span.Form
}

func (s speller) value(v edit.Value, like *tree.Node) (string, error) {
	switch {
	case v.From != nil:
		return string(v.From.Bytes(v.Node)), nil
	case like == nil:
		return s.natural(v, nil)
	}
	form := s.form(like)
	isOption := form&optional != 0 || form == formNone
	form &^= optional
	if form != formString && form != formChar && form != formBytes && v.Node.Kind == tree.String {
		written, ok := formOf(v.Typed)
		if ok && isOption && (written&optional != 0 || written == formNone) {
			return v.Typed, nil
		}
	}
	if isOption && v.Node.Kind == tree.Null {
		return "None", nil
	}
	text, err := s.plain(v, like, form)
	if isOption {
		text = "Some(" + text + ")"
	}
	return text, err
}

// formOf reports whether a text is exactly one value of RON, and of which form.
func formOf(text string) (uint8, bool) {
	p := parser{Cursor: decode.Cursor{Data: []byte(text + " ")}}
	form := p.value(0)
	return form, p.Err == nil && p.At == len(text)
}

// plain spells a value in a form, without any Some.
func (s speller) plain(v edit.Value, like *tree.Node, form uint8) (string, error) {
	switch form {
	case formBool:
		yes, err := v.Bool()
		return strconv.FormatBool(yes), err
	case formNumber:
		return spellNumber(v, s.numeral(like))
	case formByte:
		n, err := v.Uint(8)
		return fmt.Sprintf(`b'\x%02x'`, n), err
	case formBytes:
		data, err := v.Bytes()
		return "b" + quote(string(data), '"', unicode.MaxASCII), err
	case formString, formChar, formRange:
		text, err := v.Text()
		if err != nil {
			return "", err
		}
		return spellText(text, form, string(s.src.Bytes(like)))
	case formVariant:
		if v.Node.Kind != tree.Object {
			return spellVariant(v, like.Key == typeKey)
		}
	}
	return s.composite(v, like, form)
}

// composite spells a value in the place of one that has fields, or may have.
func (s speller) composite(v edit.Value, like *tree.Node, form uint8) (string, error) {
	written, isRON := formOf(v.Typed)
	switch {
	case form == formArguments && v.Node.Kind == tree.List:
		return s.elements(v, like)
	case form == formArguments:
		return "", edit.ErrHasFields
	case isRON && v.Node.Kind == tree.String && written >= formList && written < optional:
		return v.Typed, nil
	case form == formTuple && len(like.Children) == 1 && v.Node.Kind != tree.List: // a newtype, such as (60)
		text, err := s.value(loose.Retyped(v, &like.Children[0]), &like.Children[0])
		return "(" + text + ")", err
	case form == formNone, v.Node.Kind == like.Kind, form == formVariant:
		return s.natural(v, like)
	case like.Child(typeKey) != nil && v.Node.Kind == tree.String: // a variant of the same enum that has no fields
		return spellVariant(v, true)
	}
	return "", edit.ErrHasFields
}

// natural spells a value by its own kind. An object is a struct, unless its neighbour or its keys make it a map.
func (s speller) natural(v edit.Value, like *tree.Node) (string, error) {
	form := uint8(formNone)
	if like != nil && like.Kind == v.Node.Kind {
		form = s.form(like) &^ optional
	} else {
		like = nil
	}
	switch v.Node.Kind {
	case tree.Null:
		return "None", nil
	case tree.String:
		return quote(v.Node.Text, '"', unicode.MaxRune), nil
	case tree.List:
		text, err := s.elements(v, like)
		if form == formTuple {
			return "(" + text + ")", cmp.Or(err, sameLength(v, like))
		}
		return "[" + text + "]", err
	case tree.Object:
		return s.object(v, like, form)
	case tree.Bytes:
		return "b" + quote(v.Node.Text, '"', unicode.MaxASCII), nil
	case tree.Bool, tree.Number:
	}
	return v.Node.Text, nil
}

func sameLength(v edit.Value, tuple *tree.Node) error {
	if len(v.Node.Children) != len(tuple.Children) {
		return fmt.Errorf("it is a tuple of %d values, and %s is not", len(tuple.Children), v)
	}
	return nil
}

func (s speller) elements(v edit.Value, like *tree.Node) (string, error) {
	parts := make([]string, len(v.Node.Children))
	for i := range parts {
		var err error
		if parts[i], err = s.value(v.Child(i), loose.Neighbour(like, i+1)); err != nil {
			return "", err
		}
	}
	return strings.Join(parts, ", "), nil
}

func (s speller) object(v edit.Value, like *tree.Node, form uint8) (string, error) {
	var name string
	if named := v.Node.Child(typeKey); named != nil {
		var err error
		if name, err = identifier(named.Text); err != nil || len(v.Node.Children) == 1 {
			return name, err
		}
		if inner := v.Node.Child(valueKey); inner != nil && len(v.Node.Children) == 2 && form != formStruct {
			text, err := s.arguments(edit.Value{Node: inner}, like, named.Text)
			return name + "(" + text + ")", err
		}
	}
	if name != "" || form != formMap && len(v.Node.Children) > 0 && hasFieldNames(v.Node) {
		text, err := s.members(v, like, formStruct)
		return name + "(" + text + ")", err
	}
	text, err := s.members(v, like, formMap)
	return "{" + text + "}", err
}

// arguments spells what is in the brackets of a variant.
func (s speller) arguments(v edit.Value, like *tree.Node, variant string) (string, error) {
	if like != nil && s.form(like)&^optional == formWrapper && like.Child(typeKey).Text == variant {
		return s.value(v, like.Child(valueKey))
	}
	if v.Node.Kind == tree.List {
		return s.elements(v, nil)
	}
	return s.natural(v, nil)
}

func hasFieldNames(n *tree.Node) bool {
	for i := range n.Children {
		if key := n.Children[i].Key; key == "" || identifierLength([]byte(key)) != len(key) {
			return false
		}
	}
	return true
}

func (s speller) members(v edit.Value, like *tree.Node, form uint8) (string, error) {
	var parts []string
	for i := range v.Node.Children {
		key := v.Node.Children[i].Key
		if key == typeKey {
			continue
		}
		var example *tree.Node
		if like != nil && form == formStruct {
			example = like.Child(key)
		} else if like != nil && s.form(like)&^optional == formMap {
			example = loose.Neighbour(like, 0)
		}
		part, err := s.member(form, key, v.Child(i), example)
		if err != nil {
			return "", err
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", "), nil
}

// member spells a child of a list, a struct or a map.
func (s speller) member(form uint8, key string, v edit.Value, like *tree.Node) (string, error) {
	text, err := s.value(v, like)
	if written, ok := formOf(v.Typed); ok && like == nil && v.Node.Kind == tree.String && written >= formList {
		text, err = v.Typed, nil
	}
	if err != nil || form == formList {
		return text, err
	}
	if form == formStruct {
		key, err = identifier(key)
	} else {
		key, err = s.mapKey(key, like)
	}
	return key + ": " + text, err
}

// mapKey spells a key as that of another entry is.
func (s speller) mapKey(key string, like *tree.Node) (string, error) {
	written, isRON := formOf(key)
	form := uint8(formString)
	if like != nil {
		p := parser{Cursor: decode.Cursor{Data: s.src.Data, At: s.src.Layout(like).Member.From}}
		form = p.value(0)
	} else if isRON && written == formNumber {
		form = formNumber
	}
	isEnum := func(form uint8) bool { return form == formVariant || form == formWrapper }
	switch {
	case form == formString, form == formChar:
		return spellText(key, form, "")
	case isRON && (written == form || isEnum(written) && isEnum(form)):
		return key, nil
	}
	return "", fmt.Errorf("%q is not of the type of the other keys; write it as the file writes those", key)
}

package prefs

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/markup"
	"savescope/engine/tree"
)

// Editor changes both kinds of file.
var Editor = edit.Editor{Set: set, Children: children, Text: true}

func isAndroid(src *edit.Source) bool {
	_, root := markup.Element(src, src.Root)
	return string(root.Name) == androidRoot
}

func set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	span, err := src.Span(at.Node)
	switch {
	case err != nil:
		return nil, err
	case value.From != nil:
		return src.Replace(at.Node, value.From.Bytes(value.Node))
	case span.Form == formParent:
		return nil, edit.ErrHasFields
	case span.Form == formNull:
		text, err := newEntry(src, at.Node.Key, value)
		return []edit.Patch{{From: span.From, To: span.To, Data: text}}, err
	}
	text, err := spell(value, span.Form, at.Node.Kind)
	if err != nil {
		return nil, err
	}
	scanner, tag := markup.Element(src, at.Node)
	if old, found := scanner.Attribute(tag, "value"); found && span.Form < formText && isAndroid(src) {
		return []edit.Patch{{From: old.From, To: old.To, Data: []byte(text)}}, nil
	}
	return markup.SetContent(src, at.Node, text), nil
}

// spell returns a value as it is written, in the place of one of some form and kind.
func spell(v edit.Value, form uint8, kind tree.Kind) (string, error) {
	switch form {
	case formInt:
		n, err := v.Int(32)
		return strconv.FormatInt(n, 10), err
	case formLong:
		n, err := v.Int(64)
		return strconv.FormatInt(n, 10), err
	case formFloat:
		f, err := v.Float(32)
		return decode.FormatFloat(f, 32), err
	case formBool:
		yes, err := v.Bool()
		return strconv.FormatBool(yes), err
	}
	text, err := v.Text()
	if kind == tree.Bytes {
		var data []byte
		data, err = v.Bytes()
		text = string(data)
	}
	switch {
	case err != nil:
		return "", err
	case form == formBase64:
		return base64.StdEncoding.EncodeToString([]byte(text)), nil
	case form == formEscaped:
		return escape(text), nil
	}
	return markup.Escape(text)
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func children(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	for _, i := range change.Remove {
		if at.Node.Children[i].Key == unityMark {
			return nil, errors.New("it tells Unity how the other values are stored")
		}
	}
	return markup.Children(src, at.Node, change, func(a edit.Addition) ([]byte, error) {
		switch {
		case a.Value.From != nil:
			return a.Value.From.Bytes(a.Value.Node), nil
		case at.Node.Kind == tree.List:
			text, err := spell(a.Value, textFormOf(src.Data), tree.String)
			return fmt.Appendf(nil, "<string>%s</string>", text), err
		}
		return newEntry(src, a.Key, a.Value)
	})
}

// newEntry returns the element of a key, with the type that its value's own kind suggests.
func newEntry(src *edit.Source, key string, v edit.Value) ([]byte, error) {
	textForm, android := textFormOf(src.Data), isAndroid(src)
	kind, err := naturalType(v, android && textForm != formEscaped)
	if err != nil {
		return nil, err
	}
	form := scalarForms[kind]
	if form == formText {
		form = textForm
	}
	if textForm == formEscaped {
		key = escape(key)
	}
	name, err := markup.Quote(key)
	if err != nil {
		return nil, err
	}
	text, err := spell(v, form, tree.String)
	switch {
	case !android:
		return fmt.Appendf(nil, `<pref name=%s type="%s">%s</pref>`, name, kind, text), err
	case form >= formText:
		return fmt.Appendf(nil, `<string name=%s>%s</string>`, name, text), err
	}
	return fmt.Appendf(nil, `<%s name=%s value="%s" />`, kind, name, text), err
}

// naturalType gives Android's own types only to a file that is not Unity's.
func naturalType(v edit.Value, native bool) (string, error) {
	n, whole := v.Whole()
	large := whole && n.BitLen() >= 32
	switch kind := v.Node.Kind; {
	case v.IsInteger() && native && large:
		return "long", nil
	case v.IsInteger():
		return "int", nil
	case kind == tree.Number:
		return "float", nil
	case kind == tree.String:
		return "string", nil
	case kind == tree.Bool && native:
		return "boolean", nil
	}
	return "", fmt.Errorf("a new preference is a whole number, a float or text, and %s is none of those", v)
}

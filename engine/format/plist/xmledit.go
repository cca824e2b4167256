package plist

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/loose"
	"savescope/engine/format/internal/markup"
	"savescope/engine/tree"
)

// XMLEditor changes a property list in XML.
var XMLEditor = edit.Editor{Set: setXML, Children: childrenXML, Text: true}

func setXML(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	text, err := element(src, value, at.Node)
	if err != nil {
		return nil, err
	}
	return src.Replace(at.Node, []byte(text))
}

func childrenXML(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	parent := at.Node
	if err := keepsPlaces(parent, change); err != nil {
		return nil, err
	}
	return markup.Children(src, parent, change, func(a edit.Addition) ([]byte, error) {
		like := loose.Alike(parent, a)
		text, err := element(src, loose.Retyped(a.Value, like), like)
		if err != nil || parent.Kind == tree.List {
			return []byte(text), err
		}
		key, err := markup.Escape(a.Key)
		return fmt.Appendf(nil, "<key>%s</key>%s%s", key, spaceAfterKey(src, parent), text), err
	})
}

// spaceAfterKey returns what the first member of a dict has before its value.
func spaceAfterKey(src *edit.Source, dict *tree.Node) []byte {
	if len(dict.Children) == 0 {
		return nil
	}
	member, value := src.Member(&dict.Children[0]), src.Bytes(&dict.Children[0])
	before := member[:len(member)-len(value)]
	return before[len(bytes.TrimRight(before, lex.Space)):]
}

// element spells a value with the type of another, or with its own if that is nil.
func element(src *edit.Source, v edit.Value, like *tree.Node) (string, error) {
	if v.From != nil {
		return string(v.From.Bytes(v.Node)), nil
	}
	form, err := formFor(src, v, like)
	if err != nil {
		return "", err
	}
	switch form {
	case formBool:
		yes, err := v.Bool()
		return fmt.Sprintf("<%t/>", yes), err
	case formInteger:
		n, err := integer(v)
		return fmt.Sprintf("<integer>%d</integer>", n), err
	case formReal:
		f, err := v.Float(64)
		return "<real>" + strings.ToLower(decode.FormatFloat(f, 64)) + "</real>", err
	case formDate:
		t, err := date(v)
		return "<date>" + t.Format(time.RFC3339) + "</date>", err
	case formData:
		data, err := v.Bytes()
		return "<data>" + base64.StdEncoding.EncodeToString(data) + "</data>", err
	case formString:
		text, err := v.Text()
		if err == nil {
			text, err = markup.Escape(text)
		}
		return "<string>" + text + "</string>", err
	}
	return parentElement(src, v, like)
}

func parentElement(src *edit.Source, v edit.Value, like *tree.Node) (string, error) {
	var content strings.Builder
	for i := range v.Node.Children {
		child := v.Child(i)
		if v.Node.Kind == tree.Object {
			key, err := markup.Escape(child.Node.Key)
			if err != nil {
				return "", err
			}
			content.WriteString("<key>" + key + "</key>")
		}
		text, err := element(src, child, exampleFor(child.Node, like))
		if err != nil {
			return "", err
		}
		content.WriteString(text)
	}
	if v.Node.Kind == tree.Object {
		return "<dict>" + content.String() + "</dict>", nil
	}
	return "<array>" + content.String() + "</array>", nil
}

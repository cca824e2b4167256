// Package prefs reads and edits the XML in which Unity keeps PlayerPrefs on Linux, and Android's shared preferences,
// in which it keeps them there. Both show as the game's own keys and values. A file that is cut, or has anything else
// in it, is left to the reader of XML. The package knows nothing of layers or of other formats.
package prefs

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/markup"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// The forms of a span, which is a whole element.
const (
	formParent = iota
	formNull
	formInt
	formLong
	formFloat
	formBool
	formText    // as it is
	formBase64  // Unity's on Linux
	formEscaped // Unity's on Android: as in a URL
)

const (
	linuxRoot, androidRoot = "unity_prefs", "map"
	// unityMark is a key that Unity adds on Android, in the files whose names and texts it escapes.
	unityMark = "__UNITY_PLAYERPREFS_VERSION__"
)

// scalarForms has the types, which Linux gives in an attribute, and Android as the name of the element.
var scalarForms = map[string]uint8{
	"int": formInt, "long": formLong, "float": formFloat, "boolean": formBool, "string": formText, "null": formNull,
}

type parser struct {
	markup.Scanner
	b        *decode.Builder
	android  bool
	textForm uint8
}

// ReadLinux reads Unity's file named prefs.
func ReadLinux(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	return read(payload, b, linuxRoot)
}

// ReadAndroid reads a file of shared preferences.
func ReadAndroid(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	return read(payload, b, androidRoot)
}

func read(payload []byte, b *decode.Builder, rootName string) (decode.Reading, bool) {
	src, ok := textenc.Decode(payload)
	scanner, root := markup.Open(src)
	if !ok || string(root.Name) != rootName {
		return decode.Reading{}, false
	}
	p := parser{Scanner: scanner, b: b, android: rootName == androidRoot, textForm: textFormOf(src)}
	p.parent(root, tree.Object, p.entry)
	// Many games have a <map> of their own. Android's has no attributes, and its declaration is unlike most.
	plainRoot := bytes.IndexByte(p.Of(root.Range), '=') < 0
	declared := bytes.Contains(src[:root.From], []byte("standalone='yes'"))
	sure := !p.android || plainRoot && (declared || p.textForm == formEscaped)
	return decode.Reading{Proof: decode.Whole}, p.Finish() && sure
}

// textFormOf returns how a file stores its strings. Unity's first files for Linux have no version, and no Base64.
func textFormOf(src []byte) uint8 {
	scanner, root := markup.Open(src)
	_, versioned := scanner.Attribute(root, "version_major")
	switch {
	case versioned:
		return formBase64
	case string(root.Name) == androidRoot && bytes.Contains(src, []byte(unityMark)):
		return formEscaped
	}
	return formText
}

// parent reads the rest of an element, with a function that reads each child.
func (p *parser) parent(tag markup.Tag, kind tree.Kind, child func(markup.Tag)) {
	mark := p.b.Mark()
	for !tag.Empty {
		inner, found := p.Child()
		if !found {
			break
		}
		child(inner)
		p.b.Member(inner.From, p.At)
	}
	end := p.At
	p.Close(tag)
	p.b.Close(kind, mark)
	p.b.SpanAs(tag.From, p.At, formParent)
	p.b.Inner(tag.To, end)
}

func (p *parser) entry(tag markup.Tag) {
	name, named := p.Attribute(tag, "name")
	kind := tag.Name
	if !p.android {
		stated, _ := p.Attribute(tag, "type") // with none, it is of no known type
		kind = p.Of(stated)
	}
	form, known := scalarForms[string(kind)]
	switch {
	case !named, !p.android && string(tag.Name) != "pref":
		p.Fail(decode.ErrSyntax)
	case known:
		p.scalar(tag, form)
	case p.android && string(kind) == "set":
		p.parent(tag, tree.List, p.setElement)
	default:
		p.Fail(decode.ErrSyntax)
	}
	if p.b != nil && p.Err == nil {
		key, _ := p.unescaped(p.Text(name))
		p.b.Name(key)
	}
}

func (p *parser) setElement(tag markup.Tag) {
	if string(tag.Name) != "string" {
		p.Fail(decode.ErrSyntax)
	}
	p.scalar(tag, formText)
}

func (p *parser) scalar(tag markup.Tag, form uint8) {
	content := p.Content(tag)
	if p.android && form != formText {
		content, _ = p.Attribute(tag, "value") // with none, it is no number
	}
	const longest = 64
	word := string(bytes.Trim(p.Of(content)[:min(content.To-content.From, longest)], lex.Space))
	switch {
	case form == formNull:
		p.b.Null()
	case form == formText:
		form = p.text(content)
	case form == formBool && (word == "true" || word == "false"):
		p.b.Leaf(tree.Bool, word)
	case form != formBool && len(word) < longest && isNumber(word):
		p.b.Leaf(tree.Number, word)
	default:
		p.Fail(decode.ErrSyntax)
	}
	p.b.SpanAs(tag.From, p.At, form)
}

func isNumber(word string) bool {
	_, err := strconv.ParseFloat(strings.TrimPrefix(word, "-"), 64)
	return err == nil || errors.Is(err, strconv.ErrRange)
}

// text adds a string, and returns its form. One that is not encoded as the others are shows as it is.
func (p *parser) text(content decode.Range) uint8 {
	if p.b == nil {
		return formText
	}
	text, form := p.unescaped(p.Text(content))
	if p.textForm == formBase64 {
		if data, err := base64.StdEncoding.DecodeString(text); err == nil {
			text, form = string(data), formBase64
		}
	}
	if utf8.ValidString(text) {
		p.b.Leaf(tree.String, text)
	} else {
		p.b.Leaf(tree.Bytes, text)
	}
	return form
}

func (p *parser) unescaped(text string) (string, uint8) {
	if p.textForm == formEscaped {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain, formEscaped
		}
	}
	return text, formText
}

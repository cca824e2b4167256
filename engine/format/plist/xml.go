package plist

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strconv"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/markup"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

type xmlParser struct {
	markup.Scanner
	b *decode.Builder
}

// ReadXML reads a property list in XML. One that is cut, or has anything else in it, is left to the reader of XML.
func ReadXML(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	src, ok := textenc.Decode(payload)
	scanner, root := markup.Open(src)
	if !ok || string(root.Name) != "plist" || root.Empty {
		return decode.Reading{}, false
	}
	p := xmlParser{scanner, b}
	p.child(0)
	if _, more := p.Child(); more {
		return decode.Reading{}, false
	}
	p.Close(root)
	return decode.Reading{Proof: decode.Whole}, p.Finish()
}

// child reads a value that must be next.
func (p *xmlParser) child(depth int) {
	if tag, found := p.Child(); found {
		p.value(tag, depth)
	} else {
		p.Fail(decode.ErrSyntax)
	}
}

func (p *xmlParser) value(tag markup.Tag, depth int) {
	if depth >= tree.MaxDepth {
		p.Fail(decode.ErrTooDeep)
	}
	var form uint8
	switch name := string(tag.Name); name {
	case "dict":
		form = formDict
		p.parent(tag, tree.Object, depth)
	case "array":
		form = formArray
		p.parent(tag, tree.List, depth)
	default:
		form = p.scalar(name, p.Content(tag))
	}
	p.b.SpanAs(tag.From, p.At, form)
}

func (p *xmlParser) parent(tag markup.Tag, kind tree.Kind, depth int) {
	mark := p.b.Mark()
	for !tag.Empty {
		inner, found := p.Child()
		if !found {
			break
		}
		if kind == tree.List {
			p.value(inner, depth+1)
		} else {
			p.member(inner, depth+1)
		}
		p.b.Member(inner.From, p.At)
	}
	end := p.At
	p.Close(tag)
	p.b.Close(kind, mark)
	p.b.Inner(tag.To, end)
}

func (p *xmlParser) member(tag markup.Tag, depth int) {
	if string(tag.Name) != "key" {
		p.Fail(decode.ErrSyntax)
	}
	key := p.Content(tag)
	p.child(depth)
	if p.b != nil {
		p.b.Name(p.Text(key))
	}
}

var base64Bytes = lex.ByteSet("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=" + lex.Space)

func (p *xmlParser) scalar(name string, content decode.Range) uint8 {
	word := bytes.Trim(p.Of(content), lex.Space)
	switch {
	case name == "string":
		if p.b != nil {
			p.b.Leaf(tree.String, p.Text(content))
		}
		return formString
	case name == "true", name == "false":
		p.b.Bool(name == "true")
		return formBool
	case name == "integer" && isNumber(word):
		p.b.Text(tree.Number, word)
		return formInteger
	case name == "real" && isNumber(word):
		p.b.Text(tree.Number, word)
		return formReal
	case name == "date":
		p.b.Text(tree.String, word)
		return formDate
	case name == "data" && isBase64(word):
		p.data(word)
		return formData
	}
	p.Fail(decode.ErrSyntax)
	return formNull
}

func isNumber(word []byte) bool {
	const longest = 400
	if len(word) > longest {
		return false
	}
	_, notFloat := strconv.ParseFloat(string(word), 64)
	if notFloat == nil || errors.Is(notFloat, strconv.ErrRange) {
		return true
	}
	_, notHex := strconv.ParseInt(string(word), 0, 64)
	return notHex == nil
}

// isBase64 takes no memory, and says yes only to what data can decode.
func isBase64(word []byte) bool {
	digits := bytes.TrimRight(word, "="+lex.Space)
	count := 0
	for _, c := range digits {
		if !base64Bytes[c] || c == '=' {
			return false
		}
		if !lex.SpaceBytes[c] {
			count++
		}
	}
	return count%4 != 1
}

var withoutSpace = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", "=", "")

func (p *xmlParser) data(word []byte) {
	if p.b == nil {
		return
	}
	data, err := base64.RawStdEncoding.DecodeString(withoutSpace.Replace(string(word)))
	p.Fail(err)
	p.b.Text(tree.Bytes, data)
}

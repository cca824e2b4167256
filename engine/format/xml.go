package format

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"

	"savescope/engine/tree"
)

const xmlSpace = " \t\r\n"

var xmlDeclaredCharset = regexp.MustCompile(`^<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)["']`)

// xmlMarkup are the elements that a page, or a game's rich text, starts with. Those need not close.
var xmlMarkup = strings.Fields(`html head body meta link title script style div span p a b i u s em strong font center
	br hr img h1 h2 h3 h4 h5 h6 ul ol li dl table tr td form pre section article header nav main color size`)

// xmlMarked gives UTF-16 the byte order mark that it lacks when .NET's Encoding.GetBytes wrote it.
func xmlMarked(payload []byte) []byte {
	switch {
	case bytes.HasPrefix(payload, []byte("<\x00?\x00")):
		return slices.Concat([]byte("\xff\xfe"), payload)
	case bytes.HasPrefix(payload, []byte("\x00<\x00?")):
		return slices.Concat([]byte("\xfe\xff"), payload)
	}
	return payload
}

// startXML returns a parser for a payload that starts with a tag.
func startXML(payload []byte, b *builder) (*xmlParser, bool) {
	payload = xmlMarked(payload)
	src, ok := text(payload)
	start := bytes.TrimLeft(src, xmlSpace)
	if !ok || len(start) < 2 || start[0] != '<' {
		return nil, false
	}
	// Some games pad a file with zeros, and a cut inside a character has become U+FFFD.
	p := &xmlParser{src: bytes.TrimRight(src, "\x00\ufffd"), at: len(src) - len(start), b: b}
	p.declared = p.has("<?xml")
	if marked := payload[0] >= 0xef; p.declared && !marked {
		p.charset = xmlCharset(start)
	}
	if b != nil {
		p.text = string(p.src)
	}
	return p, true
}

// xmlCharset returns the declared encoding, or nil for UTF-8. A declaration of UTF-16 that can be read as ASCII is
// wrong: .NET writes one whenever the document went through a string.
func xmlCharset(start []byte) encoding.Encoding {
	const longestDeclaration = 200
	label := xmlDeclaredCharset.FindSubmatch(start[:min(len(start), longestDeclaration)])
	if label == nil {
		return nil
	}
	declared, name := charset.Lookup(string(label[1]))
	if strings.HasPrefix(name, "utf-") || name == "replacement" {
		return nil
	}
	return declared
}

func readXML(payload []byte, b *builder) (reading, bool) {
	p, ok := startXML(payload, b)
	if !ok {
		return reading{}, false
	}
	p.document()
	if errors.Is(p.err, errEarlyEnd) && xmlClosure(p.src) == closed {
		p.err = errSyntax // some text has a quote or a <? that was not escaped
	}
	r := stopped("XML", p.err, p.at, len(payload))
	if p.err == nil && p.at < len(p.src) {
		r = packedEnd("XML", &cursor{data: p.src, at: p.at}, b)
	}
	switch {
	case r.proof == Whole:
		if p.charset == nil && !utf8.Valid(p.src) {
			r.cause = "some of its text is not UTF-8, and it declares no other encoding that is known"
		}
		return r, true
	case p.declared || errors.Is(p.err, errXMLTooDeep):
		return r, true
	case p.prose || slices.Contains(xmlMarkup, strings.ToLower(string(p.root))) || p.tags < 2 && p.signs == 0:
		return reading{}, false
	case r.proof == Broken && (p.signs == 0 || p.tags+p.signs < 3):
		r = r.doubted()
	}
	return r, true
}

// xmlGroup makes members that share a name one list, where the first of them was.
func xmlGroup(b *builder, mark int) {
	if b.last() == nil || b.mark()-mark < 2 {
		return
	}
	members, places := b.stack[mark:], map[string]int{}
	grouped := members[:0]
	for _, member := range members {
		place, repeated := places[member.Key]
		if !repeated {
			places[member.Key], grouped = len(grouped), append(grouped, member)
			continue
		}
		list := &grouped[place]
		if list.Kind != tree.List { // no element is a List by itself
			first := *list
			first.Key, *list = "", tree.Node{Key: member.Key, Kind: tree.List, Repeated: true}
			list.Children = append(list.Children, first)
		}
		member.Key = ""
		list.Children = append(list.Children, member)
	}
	b.drop(mark + len(grouped))
}

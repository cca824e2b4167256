package format

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/tree"
)

// odinReferences start Odin Serializer's references, as in $iref:15 and $fstrref:"sword".
var odinReferences = []string{"$iref", "$eref", "$guidref", "$strref", "$fstrref"}

// guidShape has a zero for each hex digit of a GUID, which Odin writes without quotes.
const guidShape = "00000000-0000-0000-0000-000000000000"

// constructorWord starts Newtonsoft's new Date(1234567890).
const constructorWord = "new"

var hexBytes = byteSet("0123456789abcdefABCDEF")

func isOdinReference(word []byte) bool { return slices.Contains(odinReferences, string(word)) }

func startsGUID(word []byte) bool {
	if len(word) > len(guidShape) {
		return false
	}
	for i, c := range word {
		if guidShape[i] == '-' && c != '-' || guidShape[i] == '0' && !hexBytes[c] {
			return false
		}
	}
	return true
}

// token reads a value that has no brackets or quotes around it. What JSON has no type for, such as a reference,
// is a String of its own spelling.
func (p *jsonParser) token(depth int) (tree.Kind, error) {
	start := p.at
	word := p.word()
	if p.at == len(p.src) {
		return p.lastWord(word, depth)
	}
	if next := p.src[p.at]; next == '#' || next == '(' {
		return tree.Number, p.nonFinite(start)
	}
	if kind, ok := jsonWordKind(word); ok {
		return kind, nil
	}
	switch {
	case len(word) == len(guidShape) && startsGUID(word):
		return tree.String, nil
	case isOdinReference(word) && p.src[p.at] == ':':
		return tree.String, p.reference()
	case string(word) == constructorWord:
		return tree.String, p.constructor(depth)
	}
	p.at = start
	return 0, errSyntax
}

// lastWord judges a word that the text ends with. Inside brackets it is cut, if more bytes could make it a value.
func (p *jsonParser) lastWord(word []byte, depth int) (tree.Kind, error) {
	kind, ok := jsonWordKind(word)
	if ok && depth == 0 {
		return kind, nil
	}
	startsWith := func(name string) bool { return strings.HasPrefix(name, string(word)) }
	dialect := startsGUID(word) || startsWith(constructorWord) || slices.ContainsFunc(odinReferences, startsWith)
	if !ok && !dialect && !startsJSONWord(word) {
		p.at -= len(word)
	}
	return 0, p.stuck()
}

func (p *jsonParser) nonFinite(start int) error {
	length, complete := nonFinite(p.src[start:])
	p.at = start + length
	if !complete {
		return p.stuck()
	}
	return nil
}

// reference reads from the colon of a reference to its end. Older releases of Odin put no quotes around a name.
func (p *jsonParser) reference() error {
	p.at++
	if p.at < len(p.src) && p.src[p.at] == '"' {
		_, err := p.quoted()
		return err
	}
	length := bytes.IndexAny(p.src[p.at:], ",]}\"\r\n\x00")
	if length < 0 {
		length = len(p.src) - p.at
	}
	target := bytes.TrimRight(p.src[p.at:p.at+length], " \t")
	if len(target) == 0 {
		return p.stuck()
	}
	p.at += len(target)
	return nil
}

// constructor reads the name and the arguments that follow "new".
func (p *jsonParser) constructor(depth int) error {
	if depth >= tree.MaxDepth {
		return errTooDeep
	}
	p.space()
	if len(p.word()) == 0 || p.space() != '(' {
		return p.stuck()
	}
	arguments := jsonParser{src: p.src, at: p.at + 1}
	defer func() { p.at = arguments.at }()
	list := jsonChildren{closer: ')'}
	for {
		more, err := list.next(&arguments, depth+1)
		if err != nil || !more {
			return err
		}
		if err := arguments.value(depth + 1); err != nil {
			return err
		}
	}
}

// isBareString reports whether a value's spelling is one that token makes a String of.
func isBareString(spelling []byte) bool {
	p := jsonParser{src: append(slices.Clip(spelling), ',')}
	kind, err := p.token(1)
	return err == nil && kind == tree.String && p.at == len(spelling)
}

// bareLiteral returns what may replace a reference, a GUID or a constructor. A game would not read one in quotes.
func bareLiteral(old *tree.Node, value string) (string, error) {
	value = strings.TrimSpace(value)
	if value == "null" || isBareString([]byte(value)) {
		return value, nil
	}
	return "", fmt.Errorf("it is %s, and %q is neither null nor written in that way", old.Text, value)
}

package jsonfmt

import (
	"bytes"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

var knownWords = []struct {
	word string
	kind tree.Kind
}{
	{"true", tree.Bool}, {"false", tree.Bool}, {"null", tree.Null},
	{"nan", tree.Number}, {"inf", tree.Number}, {"infinity", tree.Number},
}

func wordKind(word []byte) (tree.Kind, bool) {
	if isDecimal(word) || lex.IsNonFinite(word) {
		return tree.Number, true
	}
	for _, w := range knownWords {
		spelled := word
		if w.kind == tree.Number {
			spelled = lex.Unsigned(word)
		}
		if strings.EqualFold(string(spelled), w.word) {
			return w.kind, true
		}
	}
	return 0, false
}

// startsKnownWord reports whether more bytes could make this a value.
func startsKnownWord(word []byte) bool {
	for _, w := range knownWords {
		if strings.HasPrefix(w.word, strings.ToLower(string(lex.Unsigned(word)))) {
			return true
		}
	}
	return isDecimal(append(slices.Clip(word), '0'))
}

// isDecimal accepts what a programming language would: also +1, .5, 1. and 007.
func isDecimal(word []byte) bool {
	word = lex.Unsigned(word)
	digits, point := 0, false
	for i, c := range word {
		switch {
		case c-'0' <= 9:
			digits++
		case c == '.' && !point:
			point = true
		case c|0x20 == 'e' && digits > 0:
			exponent := lex.Unsigned(word[i+1:])
			return len(exponent) > 0 && len(bytes.TrimLeft(exponent, "0123456789")) == 0
		default:
			return false
		}
	}
	return digits > 0
}

// odinReferences start Odin Serializer's references, as in $iref:15 and $fstrref:"sword".
var odinReferences = []string{"$iref", "$eref", "$guidref", "$strref", "$fstrref"}

// guidShape has a zero for each hex digit of a GUID, which Odin writes without quotes.
const guidShape = "00000000-0000-0000-0000-000000000000"

// constructorWord starts Newtonsoft's new Date(1234567890).
const constructorWord = "new"

var hexBytes = lex.ByteSet("0123456789abcdefABCDEF")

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
func (p *parser) token(depth int) (tree.Kind, error) {
	start := p.at
	word := p.word()
	if p.at == len(p.src) {
		return p.lastWord(word, depth)
	}
	if next := p.src[p.at]; next == '#' || next == '(' {
		return tree.Number, p.nonFinite(start)
	}
	if kind, ok := wordKind(word); ok {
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
	return 0, decode.ErrSyntax
}

// lastWord judges a word that the text ends with. Inside brackets it is cut, if more bytes could make it a value.
func (p *parser) lastWord(word []byte, depth int) (tree.Kind, error) {
	kind, ok := wordKind(word)
	if ok && depth == 0 {
		return kind, nil
	}
	startsWith := func(name string) bool { return strings.HasPrefix(name, string(word)) }
	dialect := startsGUID(word) || startsWith(constructorWord) || slices.ContainsFunc(odinReferences, startsWith)
	if !ok && !dialect && !startsKnownWord(word) {
		p.at -= len(word)
	}
	return 0, p.stuck()
}

func (p *parser) nonFinite(start int) error {
	length, complete := lex.NonFinite(p.src[start:])
	p.at = start + length
	if !complete {
		return p.stuck()
	}
	return nil
}

// reference reads from the colon of a reference to its end. Older releases of Odin put no quotes around a name.
func (p *parser) reference() error {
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
func (p *parser) constructor(depth int) error {
	if depth >= tree.MaxDepth {
		return decode.ErrTooDeep
	}
	p.space()
	if len(p.word()) == 0 || p.space() != '(' {
		return p.stuck()
	}
	arguments := parser{src: p.src, at: p.at + 1}
	defer func() { p.at = arguments.at }()
	list := childScanner{closer: ')'}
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

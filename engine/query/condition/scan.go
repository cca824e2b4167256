package condition

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"savescope/engine/tree"
)

// The library's lexer cannot read a FIELD, nor an integer past 63 bits, and it reserves words that saves use as keys.
// So fields and values are cut out first, and the parser is given a placeholder for each.

type tokenKind uint8

const (
	symbolToken tokenKind = iota // an operator, a bracket or a comma
	fieldToken
	valueToken
	callToken // the name before a (
	endToken
)

type token struct {
	kind   tokenKind
	text   string // as it was typed
	column int
	symbol string     // for a symbolToken, as the parser spells it
	value  *tree.Node // for a valueToken
}

const (
	quotedPattern  = `"(?:\\.|[^"\\])*"`
	letterPattern  = `[\pL\pN\pM_@$#]`
	namePattern    = letterPattern + `+(?:[-:]+` + letterPattern + `+)*`
	bracketPattern = `\[(?:` + quotedPattern + `|[^\]\["])*\]`
	memberPattern  = `\.(?:` + namePattern + `|` + quotedPattern + `|\*)`
	stepPattern    = `(?:` + memberPattern + `|\.?` + bracketPattern + `)`
	// A field may start with a bracket, where the save is a list; other brackets there are a list of values.
	elementPattern = `\.?\[(?:\*|\d+|` + namePattern + `=[^\]=,]+)\]`
	numberPattern  = `0[xX][\da-fA-F]+|(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?`
)

var (
	fieldStart = lazily(`^(?:` + namePattern + `|` + elementPattern + `|` + memberPattern + `|` +
		`(?:` + quotedPattern + `|\*)` + stepPattern + `)` + stepPattern + `*`)
	numberStart = lazily(`^(` + numberPattern + `)(?:$|[^\pL\pN_@$#.\[])`)
	wordStart   = lazily(`^` + letterPattern + `+`)
	symbolStart = lazily(`^(?:[=!]==|=[<>~]|<>|[=!<>]=|&&|\|\||\*\*|\.\.|[-+*/%<>!(),\[\]])`)
	oneNumber   = lazily(`^\[\d+\]$`)
)

// lazily spares the start of every command the compiling of a pattern.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// wordOperators may be typed in any letter case.
var wordOperators = []string{"and", "or", "not", "in", "contains", "startsWith", "endsWith", "matches"}

// wordValues may be typed in any letter case. A field with such a name is written with a dot before it.
var wordValues = map[string]*tree.Node{
	"true": trueNode, "false": falseNode, "null": nullNode, "nil": nullNode,
	"nan": {Kind: tree.Number, Text: "NaN"}, "infinity": {Kind: tree.Number, Text: "Infinity"},
}

// misspelt has the hints for what other languages allow.
var misspelt = map[string]string{
	"=": "write == to compare", "===": "write == to compare", "!==": "write !=", "<>": "write !=",
	"=<": "write <=", "=>": "write >=", "=~": "write matches", "&": "write and", "|": "write or",
	"..": "write a range as 0 <= hp <= 100", "**": "there are no powers",
	"“": `write text in straight quotes, "like this"`, "‘": `write text in straight quotes, "like this"`,
	".": "a name must follow the dot",
}

// scan cuts an EXPR into tokens, of which the last is an endToken. With an error, it returns those before it.
func scan(text string) (tokens []token, err *SyntaxError) {
	column := 1
	for {
		rest := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
		column += utf8.RuneCountInString(text[:len(text)-len(rest)])
		if rest == "" {
			return append(tokens, token{kind: endToken, column: column}), nil
		}
		next, problem := nextToken(rest, tokens)
		next.column = column
		if problem != "" {
			return append(tokens, next), faultAt(column, "%s", problem)
		}
		tokens = append(tokens, next)
		column += utf8.RuneCountInString(next.text)
		text = rest[len(next.text):]
	}
}

// nextToken reads the token at the start of text. What a word is depends on whether an operand or an operator is due,
// which is how a field can be called "in".
func nextToken(text string, before []token) (_ token, problem string) {
	var last token
	if len(before) > 0 {
		last = before[len(before)-1]
	}
	afterNot := last.symbol == "not" && len(before) > 1 && before[len(before)-2].endsOperand()
	word := wordStart().FindString(text)
	operator := slices.IndexFunc(wordOperators, func(name string) bool { return strings.EqualFold(name, word) })
	isNot := strings.EqualFold(word, "not") && negates(text[len(word):])
	if operator >= 0 && (last.endsOperand() || afterNot || isNot) {
		return token{text: word, symbol: wordOperators[operator]}, ""
	}
	if word != "" || !last.endsOperand() {
		if operand, found := nextOperand(text, last); found {
			return operand, ""
		}
	}
	if text[0] == '"' || text[0] == '\'' || text[0] == '`' {
		return nextText(text)
	}
	symbol := symbolStart().FindString(text)
	if hint, wrong := misspelt[symbol]; wrong {
		return token{text: symbol}, symbol + " is not an operator; " + hint
	} else if symbol == "[" && last.kind == fieldToken {
		return token{text: symbol}, "this [ does not close, or a space is before it; write a field as npcs[*].hp"
	} else if symbol != "" {
		return token{text: symbol, symbol: symbol}, ""
	}
	first, _ := utf8.DecodeRuneInString(text)
	problem = strconv.QuoteRune(first) + " has no meaning here; "
	if hint, known := misspelt[string(first)]; known {
		return token{text: string(first)}, problem + hint
	}
	return token{text: string(first)}, problem + `put text and odd keys in quotes, as in "odd key".x == "some text"`
}

func (t token) endsOperand() bool {
	return t.kind == fieldToken || t.kind == valueToken || t.symbol == ")" || t.symbol == "]"
}

// negates reports whether the text after a "not" makes it the operator, and not a key.
func negates(after string) bool {
	rest := strings.TrimSpace(after)
	if rest == after && rest != "" && strings.ContainsRune(".[-", rune(rest[0])) {
		return false
	}
	return rest == "" || !strings.ContainsRune("=<>)", rune(rest[0])) && !strings.HasPrefix(rest, "!=")
}

func nextOperand(text string, last token) (_ token, found bool) {
	if match := numberStart().FindStringSubmatch(text); match != nil {
		value := &tree.Node{Kind: tree.Number, Text: strings.ReplaceAll(match[1], "_", "")}
		return token{kind: valueToken, text: match[1], value: value}, true
	}
	path := fieldStart().FindString(text)
	listIsDue := slices.Contains([]string{"in", "==", "!=", "[", ","}, last.symbol)
	switch value := wordValues[strings.ToLower(path)]; {
	case path == "", listIsDue && oneNumber().MatchString(path):
		return token{}, false
	case strings.HasPrefix(strings.TrimSpace(text[len(path):]), "("):
		return token{kind: callToken, text: path}, true
	case value != nil:
		return token{kind: valueToken, text: path, value: value}, true
	}
	return token{kind: fieldToken, text: path}, true
}

// nextText reads text in quotes. A backslash that starts none of JSON's usual escapes stays, so that a regular
// expression needs no doubled ones. Between backquotes every backslash stays.
func nextText(text string) (_ token, problem string) {
	quote := text[0]
	var content strings.Builder
	for rest := text[1:]; rest != ""; {
		if rest[0] == quote {
			value := &tree.Node{Kind: tree.String, Text: content.String()}
			return token{kind: valueToken, text: text[:len(text)-len(rest)+1], value: value}, ""
		}
		if rest[0] == '\\' && quote != '`' && len(rest) > 1 && strings.ContainsRune(`\"'nrtu`, rune(rest[1])) {
			if r, _, tail, err := strconv.UnquoteChar(rest, rest[1]); err == nil {
				content.WriteRune(r)
				rest = tail
				continue
			}
		}
		content.WriteByte(rest[0])
		rest = rest[1:]
	}
	return token{text: text[:1]}, "this quote does not close; end the text with " + text[:1]
}

// LooksLike reports whether text is meant as a condition, right or wrong, and not as text to search for. Names such as
// "Lost in Space", "Enemy(Clone)" and "npcs[id=7].hp" are text.
func LooksLike(text string) bool {
	tokens, _ := scan(text[:min(len(text), utf8.UTFMax*maxLength)])
	hasWord, hasPath := false, false
	for i, t := range tokens {
		_, isFunction := functions[strings.ToLower(t.text)]
		isWord := slices.Contains(wordOperators, t.symbol)
		compares := t.kind == symbolToken && (strings.ContainsAny(t.text, "<>=") || t.text == "&&" || t.text == "||")
		switch {
		case t.kind == callToken && isFunction, compares && i > 0 && tokens[i-1].endsOperand() && tokens[0].text != "<":
			return true
		case isWord && i+1 < len(tokens) && strings.IndexAny(tokens[i+1].text, "\"'`[(") == 0:
			return true
		case isWord && i > 0 && tokens[i-1].kind == valueToken && tokens[i-1].value.Kind == tree.String:
			return true
		}
		hasWord = hasWord || isWord || i == 0 && t.symbol == "!"
		hasPath = hasPath || t.kind == fieldToken && strings.ContainsAny(t.text, ".[_")
	}
	return hasWord && hasPath
}

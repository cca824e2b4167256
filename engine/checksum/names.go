package checksum

import (
	"regexp"
	"strings"
	"unicode"
)

// These match a name as fold leaves it.
var (
	// Words that mean a checksum and nothing else.
	sureWord = regexp.MustCompile(`checksums?|chksum|cksum|crc(?:16|32|64)?|adler(?:32)?|hmac`)
	// Words for a digest of anything, such as an asset or a name.
	digestWord = regexp.MustCompile(`hash(?:es)?|digests?|signatures?|md5(?:sum)?|sha(?:1|224|256|384|512)(?:sum)?`)
	// Words with everyday meanings too.
	looseWord = regexp.MustCompile(`integrity|verification|validation|verify|check|chk|sha|sig|sign|sum|mac|seal`)

	// What may be beside one of those in the name of a checksum of the save itself.
	general = regexp.MustCompile(`^(?:m|saved?|game|data|file|contents?|payload|body|state|slot|profile|progress|doc|` +
		`document|json|xml|hex|base64|b64|str|string|value|code|v?\d+|integrity|security|secure|check|verify|` +
		`verification|validation|anti|cheat|tamper|stored|expected|md5|sha|hash|digest|sum|fnv1?a?|xx|murmur)*$`)
	ofTheSave = regexp.MustCompile(`save|data|payload|content|integrity`)
	// What says that it is a digest of something else, or a fact about a checksum.
	other = regexp.MustCompile(`prefab|name|anim|commit|git|build|seed|asset|bundle|texture|image|screenshot|` +
		`thumbnail|path|url|passw|device|machine|plugin|dlc|^mods?$|^rom$|^exe$|schema|version|prev|parent|` +
		`type|algo|method|kind|mode$|enabled|length|size|count|salt|key$|time|date$|error|fail|[gu]uid|^id$`)
	// Objects whose digests are of what they describe.
	otherObject = regexp.MustCompile(`^(?:m?anim\w*|git\w*|commit|build(?:info)?|version|engine|` +
		`(?:mod|asset|bundle|texture|prefab|plugin|dlc|screenshot|thumbnail|image)s?)$`)
	// Objects that describe the rest of their parent.
	header = regexp.MustCompile(`^(?:m|save|file)?(?:meta|metadata|head|header|footer|trailer|info|envelope|` +
		`manifest|security|integrity|validation|verification|anticheat)$`)
	identifier = regexp.MustCompile(`id$`)
	// Words for how long something is.
	lengthWord = regexp.MustCompile(`(?:byte|char)?(?:length|len|size)(?:in)?(?:bytes)?|` +
		`(?:num)?bytes|(?:byte|char)count`)
)

// fold leaves a name's letters and digits, in lower case. A very long one is no name, and leaves nothing.
func fold(name string) string {
	const longest = 1024
	if len(name) > longest {
		return ""
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// claim is how surely a name says "checksum".
type claim uint8

const (
	noClaim claim = iota
	looseClaim
	digestClaim
	sureClaim
)

// name is a field's name, taken apart.
type name struct {
	claim claim
	rest  string // without the word that makes the claim: "player" for playerHash
}

func readName(key string) name {
	folded := fold(key)
	for i, word := range []*regexp.Regexp{sureWord, digestWord, looseWord} {
		at := word.FindStringIndex(folded)
		if at == nil {
			continue
		}
		n := name{sureClaim - claim(i), folded[:at[0]] + folded[at[1]:]}
		if n.claim > looseClaim || general.MatchString(n.rest) { // a loose word is also a part of many others
			return n
		}
	}
	return name{rest: folded}
}

// surroundings is where a field is.
type surroundings struct {
	ofSibling bool // the rest of its name is that of a field beside it
	inList    bool
	inOther   bool // its object describes something that is not the save
}

// suggests reports whether a value of this name and shape should be taken for a checksum of the save, or a part of it.
func (n name) suggests(value shape, s surroundings) bool {
	isGeneral := general.MatchString(n.rest)
	switch {
	case value == noShape, n.claim == noClaim, s.inOther, !isGeneral && other.MatchString(n.rest):
		return false
	case n.claim == sureClaim:
		return isGeneral || s.ofSibling || value >= short
	case n.claim == looseClaim:
		return value == long
	case value == long:
		return isGeneral || s.ofSibling || ofTheSave.MatchString(n.rest)
	case value == short: // games also name items and an animator's states by such numbers
		mayBeID := s.inList || strings.Contains(n.rest, "state")
		return s.ofSibling || isGeneral && (ofTheSave.MatchString(n.rest) || !mayBeID)
	}
	return false
}

package checksum

import (
	"crypto/md5"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"savescope/engine/internal/hashing"
)

var algorithms = []hashing.Algorithm{
	hashing.CRC32, hashing.Adler32, hashing.MD5, hashing.SHA1, hashing.SHA256, hashing.SHA384, hashing.SHA512,
}

// digest is one way to read a stored value as a digest's bytes.
type digest struct {
	sum   []byte
	spell func(sum []byte) string // writes another the same way
}

// digestSizes include those of algorithms that are not ours, such as CRC-64 and SHA-224.
var digestSizes = []int{4, 8, 16, 20, 24, 28, 32, 48, 64}

var (
	digestLabel = regexp.MustCompile(`^(?i:0x|(?:md5|sha-?\d+|crc-?(?:32)?|adler-?(?:32)?|hmac[\w-]*)[:=$-])`)
	hexPairs    = regexp.MustCompile(`^[[:xdigit:]]{2}([-: ])[[:xdigit:]]{2}(?:[-: ][[:xdigit:]]{2})+$`)
	guid        = regexp.MustCompile(`^\{?[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\}?$`)
	float       = regexp.MustCompile(`^-?\d+(?:(\.0+)|\.\d+[eE]\+?\d\d?)$`)
	base64s     = []*base64.Encoding{
		base64.StdEncoding, base64.URLEncoding, base64.RawURLEncoding, base64.RawStdEncoding,
	}
)

// longestDigest is that of an RSA signature of 4096 bits, in hex.
const longestDigest = 1024

// readDigest returns the ways to read a text as a digest. Where the text does not show how it was spelled,
// the usual way comes first: unsigned, lower case, with leading zeros.
func readDigest(text string) (found []digest) {
	if len(text) > longestDigest {
		return nil
	}
	label := digestLabel.FindString(text)
	text = text[len(label):]
	for _, d := range slices.Concat(readNumber(text), readHex(text), readGUID(text), readBase64(text)) {
		if slices.Contains(digestSizes, len(d.sum)) || len(d.sum) > sha512.Size {
			found = append(found, digest{d.sum, func(sum []byte) string { return label + d.spell(sum) }})
		}
	}
	return withOtherByteOrder(found)
}

// withOtherByteOrder adds the reading of each 32-bit digest from its other end.
func withOtherByteOrder(found []digest) []digest {
	reversed := func(sum []byte) []byte { return []byte{sum[3], sum[2], sum[1], sum[0]} }
	for _, d := range found {
		if len(d.sum) == crc32.Size {
			found = append(found, digest{reversed(d.sum), func(sum []byte) string { return d.spell(reversed(sum)) }})
		}
	}
	return found
}

// splitFloat takes apart a whole number that is written as a float, as Godot's JSON writes every number.
// It returns any other text as it is, with no fraction.
func splitFloat(text string) (whole, fraction string) {
	parts := float.FindStringSubmatch(text)
	if parts == nil {
		return text, ""
	}
	if parts[1] != "" {
		return strings.TrimSuffix(text, parts[1]), parts[1]
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || value != math.Trunc(value) {
		return text, ""
	}
	return strconv.FormatFloat(value, 'f', 0, 64), ".0"
}

func readNumber(text string) []digest {
	text, fraction := splitFloat(text)
	if n, err := strconv.ParseUint(text, 10, 32); err == nil {
		width := 0
		if text[0] == '0' {
			width = len(text)
		}
		spell := func(sum []byte) string {
			return fmt.Sprintf("%0*d%s", width, binary.BigEndian.Uint32(sum), fraction)
		}
		return []digest{{binary.BigEndian.AppendUint32(nil, uint32(n)), spell}}
	}
	if n, err := strconv.ParseInt(text, 10, 32); err == nil {
		spell := func(sum []byte) string { return fmt.Sprint(int32(binary.BigEndian.Uint32(sum))) + fraction }
		return []digest{{binary.BigEndian.AppendUint32(nil, uint32(n)), spell}}
	}
	return nil
}

func readHex(text string) []digest {
	const crcDigits, fewestDigits = 8, 5
	upper, separator := text != strings.ToLower(text), ""
	if pairs := hexPairs.FindStringSubmatch(text); pairs != nil {
		separator = pairs[1]
		text = strings.ReplaceAll(text, separator, "")
	}
	unpadded := len(text) >= fewestDigits && len(text) < crcDigits
	if unpadded {
		text = strings.Repeat("0", crcDigits-len(text)) + text
	}
	sum, err := hex.DecodeString(text)
	if err != nil {
		return nil
	}
	return []digest{{sum, func(sum []byte) string {
		spelled := strings.ReplaceAll(fmt.Sprintf("% x", sum), " ", separator)
		if unpadded {
			spelled = strings.TrimLeft(spelled, "0")
		}
		if upper {
			return strings.ToUpper(spelled)
		}
		return spelled
	}}}
}

// readGUID reads 16 bytes in their own order, and as .NET's Guid has them, with its first three groups reversed.
func readGUID(text string) []digest {
	if !guid.MatchString(text) {
		return nil
	}
	bare := strings.Trim(text, "{}")
	plain := readHex(strings.ReplaceAll(bare, "-", ""))[0]
	spell := func(sum []byte) string {
		digits := plain.spell(sum)
		groups := []string{digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]}
		return strings.Replace(text, bare, strings.Join(groups, "-"), 1)
	}
	swapped := func(sum []byte) []byte {
		return append([]byte{sum[3], sum[2], sum[1], sum[0], sum[5], sum[4], sum[7], sum[6]}, sum[8:]...)
	}
	return []digest{{plain.sum, spell}, {swapped(plain.sum), func(sum []byte) string { return spell(swapped(sum)) }}}
}

func readBase64(text string) []digest {
	for _, encoding := range base64s {
		if sum, err := encoding.DecodeString(text); err == nil && encoding.EncodeToString(sum) == text {
			return []digest{{sum, encoding.EncodeToString}}
		}
	}
	return nil
}

// readBytes reads a digest that is not text.
func readBytes(raw []byte) []digest {
	return withOtherByteOrder([]digest{{raw, func(sum []byte) string { return string(sum) }}})
}

// shape is how much a value looks like a digest.
type shape uint8

const (
	noShape shape = iota // empty, zero, or words
	token                // one word or number
	short                // such as 32 or 64 bits
	long                 // 128 bits or more
)

var (
	tokenShape = regexp.MustCompile(`^\S*[^\s0.-]\S*$`)
	shortShape = regexp.MustCompile(`^(?:-?\d{5,20}|[[:xdigit:]]{6,}|[\w+/]{6}==|[\w+/]{11}=)$`)
	wordsShape = regexp.MustCompile(`^(?:[A-Z]?[a-z]{2,}[_-]?)+\d*$`)
)

func shapeOf(text string) shape {
	text, _ = splitFloat(text[:min(len(text), longestDigest+1)]) // the start of a longer text shows enough
	isLong := func(d digest) bool { return len(d.sum) >= md5.Size }
	switch {
	case strings.Trim(text, "0") == "":
		return noShape
	case slices.ContainsFunc(readDigest(text), isLong) && (!wordsShape.MatchString(text) || readHex(text) != nil):
		return long
	case shortShape.MatchString(text[len(digestLabel.FindString(text)):]):
		return short
	case tokenShape.MatchString(text):
		return token
	}
	return noShape
}

// method is how a stored value follows from some bytes.
type method struct {
	algorithm hashing.Algorithm
	spell     func(sum []byte) string
}

func (m method) apply(data []byte) string { return m.spell(m.algorithm.Sum(data)) }

// reproduce looks for the method that gives one of the readings from the data.
func reproduce(readings []digest, data []byte) (method, bool) {
	for _, a := range algorithms {
		var sum []byte
		for _, d := range readings {
			if len(d.sum) == a.Size && sum == nil {
				sum = a.Sum(data)
			}
			if sum != nil && slices.Equal(sum, d.sum) {
				return method{a, d.spell}, true
			}
		}
	}
	return method{}, false
}

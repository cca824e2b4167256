package checksum

import (
	"crypto/md5"
	"slices"
	"strings"

	"savescope/engine/tree"
)

// field is a value that may be a checksum of an object or a list, called its level, or of one member of that.
type field struct {
	trail   tree.Trail // from the level
	id      string     // the same in another version of the level
	text    string
	suspect bool   // it must be taken for a checksum even if it cannot be reproduced
	over    string // the key of the member that its name says it covers, if any
}

// mostGuesses bounds the fields of one level that are tried although nothing says that they are its checksum.
const mostGuesses = 8

// finder gathers the fields of one level.
type finder struct {
	level   *tree.Node
	setting setting
	keys    map[string]*tree.Node // the level's members by folded key, once one is asked for
	guesses int
	fields  []field
}

// findFields returns the possible checksums of the level at the end of a trail.
func findFields(root *tree.Node, at tree.Trail) []field {
	f := finder{level: root}
	for _, i := range at {
		f.setting.inList = f.setting.inList || f.level.Kind == tree.List
		f.level = &f.level.Children[i]
		if key := fold(f.level.Key); key != "" && key != "value" {
			f.setting.inOther = otherObject.MatchString(key)
		}
	}
	for i := range f.level.Children {
		f.member(&f.level.Children[i], tree.Trail{i})
	}
	return f.fields
}

func (f *finder) member(n *tree.Node, trail tree.Trail) {
	if !n.Branch() {
		f.add(n.Key, n.Key, n, trail, true)
		return
	}
	if isByteArray(n) && readName(n.Key).suggests(long, f.setting) { // it has no spelling that we can write
		f.fields = append(f.fields, field{trail: trail, id: n.Key, text: n.Summary(longestDigest), suspect: true})
		return
	}
	if key, value, ok := pair(n); ok {
		f.add(key, key, &n.Children[value], append(trail, value), true)
		return
	}
	if n.Kind == tree.List || f.level.Kind == tree.List && len(n.Children) > 1 {
		return
	}
	holds := readName(n.Key).claim != noClaim // as in "checksum": {"algorithm": "md5", "value": "…"}
	describes := header.MatchString(fold(n.Key)) || f.level.Kind == tree.List && !f.setting.inList && f.isLast(n)
	for i := range n.Children {
		leaf := &n.Children[i]
		id, at := n.Key+"\x00"+leaf.Key, append(slices.Clip(trail), i)
		switch claims := readName(leaf.Key).claim != noClaim; {
		case claims:
			f.add(id, leaf.Key, leaf, at, describes || holds && general.MatchString(readName(n.Key).rest))
		case holds && isValueKey(leaf.Key):
			f.add(id, n.Key, leaf, at, true)
		case holds && shapeOf(leaf.Text) >= short:
			f.add(id, n.Key+leaf.Key, leaf, at, true)
		}
	}
}

// isByteArray reports whether a list could be a digest, as a serializer writes an array of bytes.
func isByteArray(n *tree.Node) bool {
	if n.Kind != tree.List || len(n.Children) < md5.Size || !slices.Contains(digestSizes, len(n.Children)) {
		return false
	}
	noByte := func(c tree.Node) bool { return c.Kind != tree.Number || len(c.Text) > len("-128") }
	return !slices.ContainsFunc(n.Children, noByte)
}

func (f *finder) isLast(n *tree.Node) bool { return n == &f.level.Children[len(f.level.Children)-1] }

func isValueKey(key string) bool { return slices.Contains([]string{"value", "val", "text"}, fold(key)) }

// pair reads an entry of a dictionary that is written as a list, such as <pref name="checksum">…</pref>.
func pair(n *tree.Node) (key string, value int, ok bool) {
	const most = 3 // a key, a value and a type
	if n.Kind != tree.Object || len(n.Children) > most {
		return "", 0, false
	}
	isName := func(c tree.Node) bool { return fold(c.Key) == "key" || fold(c.Key) == "name" }
	named := slices.IndexFunc(n.Children, isName)
	value = slices.IndexFunc(n.Children, func(c tree.Node) bool { return isValueKey(c.Key) })
	if named < 0 || value < 0 || readName(n.Key).claim != noClaim {
		return "", 0, false
	}
	return n.Children[named].Text, value, true
}

// add keeps a value if it is worth trying. One that is not close, as in another branch, is never suspect.
func (f *finder) add(id, key string, leaf *tree.Node, trail tree.Trail, isClose bool) {
	if leaf.Kind != tree.String && leaf.Kind != tree.Number || key == "$root" {
		return
	}
	value := shapeOf(leaf.Text)
	if value == noShape {
		return
	}
	n, s := readName(key), f.setting
	found := field{trail: trail, id: id, text: leaf.Text}
	if n.claim != noClaim && isClose {
		found.over = f.covered(n)
	}
	s.ofSibling = found.over != ""
	found.suspect = isClose && n.suggests(value, s)
	if !found.suspect && !s.ofSibling {
		plausible := value == long || value == short && n.claim != noClaim
		isOther := other.MatchString(n.rest) || identifier.MatchString(n.rest)
		if !plausible || isOther || f.guesses == mostGuesses {
			return
		}
		f.guesses++
	}
	f.fields = append(f.fields, found)
}

// covered returns the key of the member that a name such as playerHash points to.
func (f *finder) covered(n name) string {
	const shortText = 64
	if f.keys == nil {
		f.keys = map[string]*tree.Node{}
		for i := range f.level.Children {
			f.keys[fold(f.level.Children[i].Key)] = &f.level.Children[i]
		}
	}
	member := f.keys[n.rest]
	if member == nil {
		member = f.keys[strings.TrimPrefix(n.rest, "m")]
	}
	switch {
	case n.rest == "" || member == nil:
		return ""
	case general.MatchString(n.rest) && !member.Branch() && len(member.Text) < shortText: // saveHash beside "save": 3
		return ""
	}
	return member.Key
}

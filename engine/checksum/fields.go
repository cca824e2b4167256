package checksum

import (
	"crypto/md5"
	"encoding/hex"
	"slices"
	"strconv"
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

// deepest is how many steps from its level a checksum is looked for.
const deepest = 6

// position is where a value is, as seen from a level.
type position struct {
	trail   tree.Trail
	id      string
	name    string // its key or, for the content of a wrapper or a list, the name of that
	isClose bool   // it describes the level, and not a branch of its own
}

// child returns the position of a child of n, which is the value at s.
func (s position) child(n *tree.Node, i int, name string, isClose bool) position {
	step := n.Children[i].Key
	if n.Kind == tree.List {
		step = strconv.Itoa(i)
	}
	return position{append(slices.Clip(s.trail), i), s.id + "\x00" + step, name, isClose}
}

// finder gathers the fields of one level.
type finder struct {
	level        *tree.Node
	isRoot       bool
	surroundings surroundings
	keys         map[string]*tree.Node // the level's members by folded key, once one is asked for
	guesses      int
	fields       []field
}

// findFields returns the possible checksums of the level at the end of a trail.
func findFields(root *tree.Node, at tree.Trail) []field {
	f := finder{level: root, isRoot: len(at) == 0}
	for _, i := range at {
		f.surroundings.inList = f.surroundings.inList || f.level.Kind == tree.List
		f.level = &f.level.Children[i]
		if key := fold(f.level.Key); key != "" && key != "value" {
			f.surroundings.inOther = otherObject.MatchString(key)
		}
	}
	for i := range f.level.Children {
		n := &f.level.Children[i]
		f.visit(n, position{trail: tree.Trail{i}, id: n.Key, name: n.Key, isClose: true})
	}
	return f.fields
}

func (f *finder) visit(n *tree.Node, at position) {
	if !n.Branch() {
		f.add(n, at)
		return
	}
	if !at.isClose || len(at.trail) == deepest || f.addPair(n, at) {
		return
	}
	switch {
	case n.Kind == tree.List:
		f.list(n, at)
	case f.level.Kind == tree.List && len(at.trail) == 1:
		f.record(n, at)
	default:
		f.object(n, at)
	}
}

// object looks into a header, or into a holder such as "checksum": {"algorithm": "md5", "value": "…"}.
// Of any other object, it only tries the members that are named as checksums.
func (f *finder) object(n *tree.Node, at position) {
	named := readName(at.name)
	holds := named.claim != noClaim
	holdsOurs := holds && general.MatchString(named.rest)
	describes := header.MatchString(fold(at.name))
	for i := range n.Children {
		child := &n.Children[i]
		switch {
		case readName(child.Key).claim != noClaim:
			f.visit(child, at.child(n, i, child.Key, describes || holdsOurs))
		case isValueKey(child.Key) && (holds || describes && child.Branch()):
			f.visit(child, at.child(n, i, at.name, true))
		case describes && child.Branch():
			f.visit(child, at.child(n, i, child.Key, true))
		case holdsOurs && child.Branch(), holds && shapeOf(child.Text) >= short:
			f.visit(child, at.child(n, i, at.name+child.Key, true))
		}
	}
}

// record looks into an element of a level that is a list. The first or the last may describe the others.
func (f *finder) record(n *tree.Node, at position) {
	isLast := at.trail[0] == len(f.level.Children)-1
	isEnd, hasOneKey := isLast || at.trail[0] == 0, len(n.Children) == 1
	if !isEnd && !hasOneKey {
		return
	}
	for i := range n.Children {
		child := &n.Children[i]
		isHeader := child.Branch() && header.MatchString(fold(child.Key))
		if !isHeader && readName(child.Key).claim == noClaim {
			continue
		}
		switch {
		case hasOneKey && isLast && !isHeader && !f.surroundings.inList:
			f.visit(child, at.child(n, i, child.Key, true))
		case isEnd && f.isOnlyRecordWith(child.Key, n):
			f.visit(child, at.child(n, i, child.Key, f.isRoot))
		case hasOneKey:
			f.visit(child, at.child(n, i, child.Key, false))
		}
	}
}

// isOnlyRecordWith tells a header's key from one that each record has for itself.
func (f *finder) isOnlyRecordWith(key string, record *tree.Node) bool {
	for i := range f.level.Children {
		if other := &f.level.Children[i]; other != record && other.Child(key) != nil {
			return false
		}
	}
	return true
}

// list looks into a list of checksums, or into a header's dictionary that is written as a list.
func (f *finder) list(n *tree.Node, at position) {
	named := readName(at.name)
	isSure := named.claim == sureClaim
	switch {
	case len(n.Children) == 0:
	case isByteArray(n) && named.suggests(long, f.surroundings):
		f.addUnwritable(n, at)
	case named.claim != noClaim && len(n.Children) <= mostGuesses:
		for i := range n.Children {
			// Games also keep lists of things that they name by a hash of 32 bits.
			value := shapeOf(n.Children[i].Text)
			if n.Children[i].Branch() || value >= short {
				f.visit(&n.Children[i], at.child(n, i, at.name, isSure || value != short))
			}
		}
	case isSure && named.suggests(shapeOf(n.Children[0].Text), f.surroundings): // too many to try each
		f.addUnwritable(n, at)
	case len(at.trail) > 1 || header.MatchString(fold(at.name)):
		for i := range n.Children {
			f.addPair(&n.Children[i], at.child(n, i, "", true))
		}
	}
}

// addUnwritable keeps a list that is taken for a checksum, and has no spelling that we can write.
func (f *finder) addUnwritable(n *tree.Node, at position) {
	f.fields = append(f.fields, field{trail: at.trail, id: at.id, text: n.Summary(longestDigest), suspect: true})
}

// addPair reports whether a value is an entry of a dictionary, and adds what it holds.
func (f *finder) addPair(n *tree.Node, at position) bool {
	key, value, ok := pair(n)
	if !ok || readName(at.name).claim != noClaim {
		return false
	}
	content := at.child(n, value, key, true)
	content.id = at.id + "\x00" + key
	f.add(&n.Children[value], content)
	return true
}

// isByteArray reports whether a list could be a digest, as a serializer writes an array of bytes.
func isByteArray(n *tree.Node) bool {
	if n.Kind != tree.List || len(n.Children) < md5.Size || !slices.Contains(digestSizes, len(n.Children)) {
		return false
	}
	noByte := func(c tree.Node) bool { return c.Kind != tree.Number || len(c.Text) > len("-128") }
	return !slices.ContainsFunc(n.Children, noByte)
}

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
	if named < 0 || value < 0 {
		return "", 0, false
	}
	return n.Children[named].Text, value, true
}

// add keeps a value if it is worth trying. One that is not close, as in another branch, is never suspect.
func (f *finder) add(leaf *tree.Node, at position) {
	if at.name == "$root" {
		return
	}
	text := textOf(leaf)
	value := shapeOf(text)
	if value == noShape {
		return
	}
	n, s := readName(at.name), f.surroundings
	found := field{trail: at.trail, id: at.id, text: text}
	if n.claim != noClaim && at.isClose {
		found.over = f.covered(n)
	}
	s.ofSibling = found.over != ""
	found.suspect = at.isClose && n.suggests(value, s)
	if !found.suspect && !s.ofSibling {
		plausible := value >= short && n.claim != noClaim || value == long && !guid.MatchString(text)
		isOther := other.MatchString(n.rest) || identifier.MatchString(n.rest)
		if !plausible || isOther || f.guesses == mostGuesses {
			return
		}
		f.guesses++
	}
	f.fields = append(f.fields, found)
}

// textOf spells a value as an edit takes it, or returns "" if it can be no digest.
func textOf(leaf *tree.Node) string {
	switch {
	case leaf.Kind == tree.String, leaf.Kind == tree.Number:
		return leaf.Text
	case leaf.Kind == tree.Bytes && slices.Contains(digestSizes, len(leaf.Text)):
		return hex.EncodeToString([]byte(leaf.Text))
	}
	return ""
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

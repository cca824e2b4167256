package tree

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Paths read like player.items[2].count or guidObjects[guid=9f2c].hp, with quotes for odd keys.

// A path past these bounds is cut, so that a long key above many fields costs no more than a short one.
const (
	longestKey  = 256
	longestPath = 2048
)

func quoteOdd(key string) string {
	if len(key) > longestKey {
		key = strings.ToValidUTF8(key[:longestKey], "") + "…"
	}
	if key == "" || strings.ContainsFunc(key, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-@$#", r)
	}) {
		return strconv.Quote(key)
	}
	return key
}

// Join adds a step to a path.
func Join(path, step string) string {
	if len(path) > longestPath {
		path = "…" + strings.ToValidUTF8(path[len(path)-longestPath/2:], "")
	}
	if path == "" || step[0] == '[' {
		return path + step
	}
	return path + "." + step
}

// IsCut reports whether a path has lost its start for being too long.
func IsCut(path string) bool { return strings.HasPrefix(path, "…") }

// MemberPath returns the path of an object's member.
func MemberPath(parent, key string) string { return Join(parent, quoteOdd(key)) }

func elementPath(parent, identity string, element *Node, index int) string {
	return Join(parent, elementStep(identity, element, index))
}

// elementStep names an element by its identity key if the list has one, else by position.
func elementStep(identity string, element *Node, index int) string {
	if identity == "" {
		return "[" + strconv.Itoa(index) + "]"
	}
	return "[" + quoteOdd(identity) + "=" + quoteOdd(element.Child(identity).Text) + "]"
}

// ChildSteps returns a function that gives the step of a path that leads to each of n's children.
func (n *Node) ChildSteps() func(index int) string {
	if n.Kind == Object {
		return func(i int) string { return quoteOdd(n.Children[i].Key) }
	}
	identity := identityKey(n.Children)
	return func(i int) string { return elementStep(identity, &n.Children[i], i+n.FirstPosition()) }
}

// PathOf spells out a trail.
func (n *Node) PathOf(trail Trail) (path string) {
	for _, i := range trail {
		path, n = Join(path, n.ChildSteps()(i)), &n.Children[i]
	}
	return path
}

// identityRank orders the keys that may identify a list's elements, the best first. It is 0 for any other.
func identityRank(key string) int {
	if len(key) > longestKey || key == "$id" { // serializers count their objects anew in each save
		return 0
	}
	lower := strings.TrimPrefix(strings.TrimLeft(strings.ToLower(key), "@_$"), "m_")
	switch {
	case lower == "guid", lower == "uuid", lower == "uid":
		return 1
	case lower == "id", lower == "key":
		return 2
	case strings.HasSuffix(key, "Id"), strings.HasSuffix(key, "ID"), strings.HasSuffix(lower, "_id"),
		strings.HasSuffix(lower, "guid"):
		return 3
	case lower == "name", lower == "slot":
		return 4
	case strings.HasSuffix(lower, "name"), strings.HasSuffix(lower, "key"):
		return 5
	}
	return 0
}

// maxCandidates is how many of an element's keys are tried as its identity, since each try can read the whole list.
const maxCandidates = 32

// identityKey returns the key that every element has, with a value unique in its list, or "".
func identityKey(lists ...[]Node) string {
	var model *Node
	for _, list := range lists {
		if len(list) > 0 {
			model = &list[0]
		}
	}
	if model == nil || model.Kind != Object {
		return ""
	}
	if key := model.primaryKey(); key != nil && identifies(key.Key, lists) {
		return key.Key
	}
	var candidates []string
	for i := range model.Children {
		if key := model.Children[i].Key; identityRank(key) > 0 && len(candidates) < maxCandidates {
			candidates = append(candidates, key)
		}
	}
	slices.SortStableFunc(candidates, func(a, b string) int { return identityRank(a) - identityRank(b) })
	for _, key := range candidates {
		if identifies(key, lists) {
			return key
		}
	}
	return ""
}

// primaryKey returns the member that is declared to identify an object, or nil.
func (n *Node) primaryKey() *Node {
	for i := range n.Children {
		if n.Children[i].Primary {
			return &n.Children[i]
		}
	}
	return nil
}

func identifies(key string, lists [][]Node) bool {
	seed := maphash.MakeSeed()
	for at, list := range lists {
		if at > 0 && sameIdentities(key, lists[at-1], list) {
			continue
		}
		seen := make(map[uint64]struct{}, len(list)) // hashes, which unlike strings cost the collector nothing
		for i := range list {
			id := list[i].Child(key)
			if id == nil || id.Kind != String && id.Kind != Number {
				return false
			}
			seen[maphash.String(seed, id.Text)] = struct{}{}
			if len(seen) <= i {
				return false
			}
		}
	}
	return true
}

// sameIdentities reports whether a list has the identities of an earlier one in the same order, as most versions do.
func sameIdentities(key string, earlier, list []Node) bool {
	if len(list) != len(earlier) {
		return false
	}
	for i := range list {
		if sharesChildren(&earlier[i], &list[i]) {
			continue
		}
		id, was := list[i].Child(key), earlier[i].Child(key)
		if id == nil || id.Kind != was.Kind || id.Text != was.Text {
			return false
		}
	}
	return true
}

// sharesChildren reports whether two values have the very same children in memory, as skimmed versions may.
func sharesChildren(a, b *Node) bool {
	return len(a.Children) > 0 && len(a.Children) == len(b.Children) && &a.Children[0] == &b.Children[0]
}

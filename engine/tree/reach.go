package tree

import (
	"slices"
	"strconv"
	"strings"
)

// Need says how much of a value some fields can lead through or end at. A greater Need includes the lesser ones.
type Need uint8

// The needs.
const (
	NeedNothing     Need = iota
	NeedSomeMembers      // the value, and those of its members that the fields name
	NeedEveryMember      // a wildcard or an identity follows, so some of each member
	NeedAll
)

// Reach tells a decoder which parts of a save it may leave out, so that Find and Compare still give the same for some
// fields. It goes by keys alone, wherever they are, and errs towards more.
//
// An object that loses members must keep the key of one of them. Otherwise it could be taken for a wrapper.
// Inside a list, that member's Text must tell apart the objects that have lost different members.
type Reach struct {
	root  Need
	names []neededName
}

type neededName struct {
	name string
	need Need
}

// NewReach takes fields as they are typed. One that cannot be parsed needs everything.
func NewReach(paths ...string) *Reach {
	r := &Reach{root: NeedSomeMembers}
	for _, path := range paths {
		field, err := ParseField(path)
		if err != nil {
			r.root = NeedAll
			continue
		}
		r.root = max(r.root, needBefore(field.steps))
		for i, s := range field.steps {
			r.add(s.identity, NeedSomeMembers)
			r.add(s.key, needBefore(field.steps[i+1:]))
		}
	}
	return r
}

func (r *Reach) add(key string, need Need) {
	for name := range namesIn(key) {
		r.names = append(r.names, neededName{name, need})
	}
}

// namesIn cuts a key at its dots, since several steps can name one key. It drops an attribute's @.
func namesIn(key string) func(yield func(string) bool) {
	return strings.SplitSeq(strings.TrimLeft(key, "@"), ".")
}

// needBefore returns what is needed of the value that some steps start from.
func needBefore(steps []step) Need {
	choices := slices.IndexFunc(steps, func(s step) bool { return !s.choosesElement() })
	switch {
	case choices < 0, choices > 1:
		return NeedAll
	case choices == 1:
		return NeedEveryMember
	}
	return NeedSomeMembers
}

// choosesElement reports whether a step can lead to a child that has no key, or any key.
func (s step) choosesElement() bool {
	_, err := strconv.Atoi(s.key)
	return s.wild || s.identity != "" || err == nil
}

// Root returns what is needed of the save as a whole.
func (r *Reach) Root() Need { return r.root }

// Key is what a Reach makes of a member's key.
type Key struct {
	need  Need
	wraps bool // a path may pass through it without naming it
}

// Key takes some work, so a decoder should remember its results.
func (r *Reach) Key(key string) (k Key) {
	k.wraps = slices.Contains(wrapperKeys, key)
	if k.wraps || isAboutWrapped(key) || identityRank(key) > 0 {
		k.need = NeedSomeMembers
	}
	for name := range namesIn(key) {
		for _, n := range r.names {
			if n.need > k.need && strings.EqualFold(n.name, name) {
				k.need = n.need
			}
		}
	}
	return k
}

// isAboutWrapped reports whether a wrapper may have this key beside its content.
func isAboutWrapped(key string) bool {
	return key == "__type" || key == "key" || key == "typeName" || strings.HasPrefix(key, "@") ||
		strings.HasPrefix(key, "$")
}

// OfMember returns what is needed of a member of an object, of which n is needed.
func (n Need) OfMember(k Key) Need {
	switch {
	case n == NeedNothing, n == NeedAll:
		return n
	case k.wraps:
		return max(n, k.need)
	case n == NeedEveryMember:
		return max(NeedSomeMembers, k.need)
	}
	return k.need
}

// OfElement returns what is needed of each element of a list, of which n is needed.
func (n Need) OfElement() Need {
	if n == NeedEveryMember {
		return NeedSomeMembers
	}
	return n
}

package schema

import (
	"regexp"
	"slices"
	"strings"

	"savescope/engine/tree"
)

// field is one key of some objects, in both saves.
type field struct {
	key, step     string
	before, after samples
	follows       [2]string // the key that comes before it where it is first seen, in each save
	isEntry       bool      // it stands for the entries of a map, which come and go as values do

	renamedFrom, renamedTo *field
}

func (f *field) isAdded() bool   { return !f.isEntry && len(f.before) == 0 }
func (f *field) isRemoved() bool { return !f.isEntry && len(f.after) == 0 }

func fieldsOf(before, after samples) (fields []*field) {
	byKey := map[string]*field{}
	for side, objects := range []samples{before, after} {
		for _, object := range objects {
			for i := range object.Children {
				member := &object.Children[i]
				f := byKey[member.Key]
				if f == nil {
					f = &field{key: member.Key, step: object.ChildSteps()(i)}
					byKey[member.Key], fields = f, append(fields, f)
				}
				values := [2]*samples{&f.before, &f.after}[side]
				if len(*values) == 0 && i > 0 {
					f.follows[side] = object.Children[i-1].Key
				}
				*values = append(*values, member)
			}
		}
	}
	return fields
}

var (
	// plainID matches a number or coordinates, a GUID, or a long run of hex.
	plainID = regexp.MustCompile(`^(?:[-(\[{ ]*\d[-\d.,:;_|x )\]}]*|-?\d+[,_]-?\d+[,_].*|` +
		`\{?[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\}?|[[:xdigit:]]{16,})$`)
	shortHex = regexp.MustCompile(`^[[:xdigit:]]{4,}$`)
	// numberedID matches a name and a number, as in npc_17, chunk_-1_4 or item-9f2c.
	numberedID = regexp.MustCompile(`^(\D+?)(?:[-_:#. ][[:xdigit:]]*\d[[:xdigit:]]*|[-_:#. (]*\d[-\d,_:. )]*)$`)
)

// idPattern returns the step that stands for every key like this one, or "" if the key is no id.
func idPattern(key string) string {
	if plainID.MatchString(key) || shortHex.MatchString(key) && strings.ContainsAny(key, "0123456789") {
		return "*"
	}
	if match := numberedID.FindStringSubmatch(key); match != nil {
		return match[1] + "*"
	}
	return ""
}

// joinEntries makes one field of all the entries of a map.
func joinEntries(fields []*field, isRoot bool) (joined []*field) {
	patterns, uses := make([]string, len(fields)), map[string]int{}
	for i, f := range fields {
		patterns[i] = idPattern(f.key)
		uses[patterns[i]]++
	}
	const mostly = 5 // A few random ids have no digit.
	isMap := uses["*"] > (mostly-1)*len(fields)/mostly || !isRoot && (haveOneShape(fields) || areFlags(fields))
	entries := map[string]*field{}
	for i, f := range fields {
		pattern := patterns[i]
		if isMap || pattern != "" && uses[pattern] == len(fields) && len(fields) > 1 {
			pattern = "*"
		} else if pattern == "" || pattern != "*" && uses[pattern] == 1 {
			joined = append(joined, f)
			continue
		}
		entry := entries[pattern]
		if entry == nil {
			entry = &field{step: pattern, isEntry: true}
			entries[pattern], joined = entry, append(joined, entry)
		}
		entry.before, entry.after = append(entry.before, f.before...), append(entry.after, f.after...)
	}
	return joined
}

// areFlags reports whether fields are a set of ids, which has true for each one that is in it.
func areFlags(fields []*field) bool {
	const fewest = 6
	isNotTrue := func(n *tree.Node) bool { return n.Kind != tree.Bool || !strings.EqualFold(n.Text, "true") }
	return len(fields) >= fewest && !slices.ContainsFunc(fields, func(f *field) bool {
		return slices.ContainsFunc(f.before, isNotTrue) || slices.ContainsFunc(f.after, isNotTrue)
	})
}

// haveOneShape reports whether fields are the entries of a map whose ids are words. Those are all records with the
// same keys, and either they hold their own ids, or there are several of them.
func haveOneShape(fields []*field) bool {
	const several = 4
	var before, after samples
	named, removed := true, false
	for _, f := range fields {
		before, after = append(before, f.before...), append(after, f.after...)
		named = named && holdsText(slices.Concat(f.before, f.after)[0], f.key)
		removed = removed || len(f.after) == 0
	}
	if !areAlikeRecords(before) || !areAlikeRecords(after) {
		return false
	}
	return named || len(fields) > several || len(fields) >= several-1 && !removed
}

func holdsText(n *tree.Node, text string) bool {
	return slices.ContainsFunc(n.Children, func(c tree.Node) bool { return c.Text == text })
}

// areAlikeRecords allows for members that only some records have. A vector or a wrapper is no record, since fields
// that have nothing to do with each other are such.
func areAlikeRecords(s samples) bool {
	return !slices.ContainsFunc(s, func(n *tree.Node) bool {
		return n.Kind != tree.Object || n.IsVector() || n.Child("__type") != nil || !shareMostKeys(s[0], n)
	})
}

// shareMostKeys looks only at the first members, so that two large objects are compared quickly.
func shareMostKeys(a, b *tree.Node) bool {
	const looked = 32
	first, second := a.Children[:min(len(a.Children), looked)], b.Children[:min(len(b.Children), looked)]
	shared := 0
	for i := range first {
		if slices.ContainsFunc(second, func(c tree.Node) bool { return c.Key == first[i].Key }) {
			shared++
		}
	}
	return 2*shared > max(len(first), len(second))
}

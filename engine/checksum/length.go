package checksum

import (
	"slices"
	"strconv"
	"unicode/utf16"

	"savescope/engine/tree"
)

// shortestMeasured keeps a number such as "size": 2 from being taken for the length of a value such as 10.
const shortestMeasured = 8

// measure is a way in which a length follows from a level.
type measure struct {
	subject
	count func(data []byte) int
}

func countBytes(data []byte) int { return len(data) }

// countCharacters counts as C# and JavaScript do.
func countCharacters(data []byte) (count int) {
	for _, r := range string(data) {
		count += utf16.RuneLen(r)
	}
	return count
}

// findLengths returns the fields that are named as lengths, in a level and in each object on the way to its checksum.
func findLengths(level *tree.Node, sum tree.Trail) (found []field) {
	parent, at := level, position{}
	for _, next := range sum {
		for i := range parent.Children {
			if f, ok := lengthField(level, parent, i, at); ok && i != next {
				found = append(found, f)
			}
		}
		at = at.child(parent, next, "", true)
		parent = &parent.Children[next]
	}
	return found
}

// lengthField takes a name such as size or dataLength, or playerSize beside player.
func lengthField(level, parent *tree.Node, i int, parentAt position) (field, bool) {
	n := &parent.Children[i]
	key := fold(n.Key)
	word := lengthWord.FindStringIndex(key)
	if word == nil {
		return field{}, false
	}
	rest := key[:word[0]] + key[word[1]:]
	isNamed := func(member tree.Node) bool { return fold(member.Key) == rest }
	if !general.MatchString(rest) && !slices.ContainsFunc(level.Children, isNamed) {
		return field{}, false
	}
	at := parentAt.child(parent, i, "", true)
	if value := slices.IndexFunc(n.Children, func(c tree.Node) bool { return isValueKey(c.Key) }); value >= 0 {
		at = at.child(n, value, "", true)
		n = &n.Children[value]
	}
	return field{trail: at.trail, id: at.id, text: n.Text}, !n.Branch()
}

// measures returns the ways in which a stored number is the length of what the checksum covers, or of a member of that.
func (p reproduction) measures(stored string) (found []measure) {
	whole, _ := splitFloat(stored)
	length, err := strconv.Atoi(whole)
	if err != nil || length < shortestMeasured {
		return nil
	}
	for _, s := range p.covered() {
		for s.form = raw; s.form < sortedCompact; s.form++ { // sorting changes no length
			data, ok := p.from.bytesOf(s, p.sum)
			for _, count := range []func([]byte) int{countBytes, countCharacters} {
				if ok && count(data) == length {
					found = append(found, measure{s, count})
				}
			}
		}
	}
	return found
}

// covered returns the subjects of the recipes, with no form. The whole level comes with its objects and lists.
func (p reproduction) covered() (subjects []subject) {
	coversAll := false
	for _, r := range p.recipes {
		coversAll = coversAll || r.member == wholeLevel
		if s := (subject{member: r.member, omission: r.omission}); !slices.Contains(subjects, s) {
			subjects = append(subjects, s)
		}
	}
	for i, m := range p.from.members {
		if coversAll && i != p.sum[0] && m.Node.Branch() {
			subjects = append(subjects, subject{member: i})
		}
	}
	return subjects
}

// lengths brings into line the fields beside a checksum that give the length of what it covers.
func (r *repair) lengths(at tree.Trail, j job) error {
	if len(j.recipes) == 0 {
		return nil
	}
	before := findLengths(j.from.shown, j.sum)
	for _, f := range findLengths(r.doc.Tree.At(at), j.trail) {
		i := slices.IndexFunc(before, func(g field) bool { return g.id == f.id })
		if i < 0 || slices.Equal(slices.Concat(at, f.trail), r.edited) {
			continue
		}
		if err := r.remeasure(at, j, f, j.measures(before[i].text)); err != nil {
			return err
		}
	}
	return nil
}

// remeasure gives a length its new value. It is unverified if the measures now disagree, or if the new value would
// itself change what is measured.
func (r *repair) remeasure(at tree.Trail, j job, f field, measures []measure) error {
	if len(measures) == 0 {
		return nil
	}
	now, err := openLevel(r.doc, at, r.layers)
	if err != nil {
		return err
	}
	trail := slices.Concat(at, f.trail)
	path := r.doc.Tree.PathOf(trail)
	r.known[path] = true
	_, fraction := splitFloat(f.text)
	var value string
	for _, m := range measures {
		data, ok := now.bytesAfter(j, m.subject)
		length := strconv.Itoa(m.count(data)) + fraction
		countsItself := m.member == wholeLevel && (m.omission != removedWithHolder || f.trail[0] != j.trail[0])
		if !ok || value != "" && length != value || countsItself && len(length) != len(f.text) {
			r.report.unverified(path)
			return nil
		}
		value = length
	}
	if value == f.text {
		return nil
	}
	return r.write(trail, value, "length")
}

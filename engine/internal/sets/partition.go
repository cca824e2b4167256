package sets

import (
	"maps"
	"path"
	"slices"
	"strings"

	"savescope/engine/history"
)

// partition is the sets that some links and rules make.
type partition struct {
	of        map[string]*group // It has no slot that is alone.
	groups    []*group
	databases map[string]bool // By directory.
	shared    []string        // In order.
	atTop     bool            // A set has a file at the top of the folder.
}

type group struct {
	Set
	pace *Pace
}

func (g *group) describe() Set {
	s := g.Set
	s.Members = slices.Clone(s.Members)
	return s
}

func (p *partition) inDatabase(name string) bool {
	return p.of[name] != nil && p.databases[path.Dir(name)]
}

// mayRule reports whether a rule may put a new slot in a set.
func (p *partition) mayRule(r rules, name string) bool {
	return p.databases[path.Dir(name)] || NamesDatabaseFiles(name) || r.sets.Match(name)
}

// extend adds a slot that has no links to the set of another, if that cannot change any other set.
// It spares making the partition again for each file of a large new save.
func (p *partition) extend(member, name string) bool {
	found := p.of[member]
	if found == nil || found.Glob != "" || p.of[name] != nil || mayBeShared(member) || mayBeShared(name) ||
		path.Dir(member) != path.Dir(name) {
		return false
	}
	i, _ := slices.BinarySearch(found.Members, name)
	found.Members = slices.Insert(found.Members, i, name)
	found.Learnt |= history.SeenTogether
	p.of[name], p.atTop = found, p.atTop || atTop(name)
	return true
}

// absorb notes new links, and reports whether it could: they must be within one set, and so change none.
// It spares making the partition again for each save of a large set.
func (p *partition) absorb(name string, others []string, how history.Learnt) bool {
	found := p.of[name]
	mayMatter := func(other string) bool {
		return p.of[other] != found || mayBeShared(other) || path.Dir(other) != path.Dir(name)
	}
	if found == nil || mayMatter(name) || slices.ContainsFunc(others, mayMatter) {
		return false
	}
	found.Learnt |= how
	return true
}

// joiner makes a partition.
type joiner struct {
	unions
	rules rules
	slots map[string]bool
	globs map[string]string // The glob of each slot that one matches.
}

func makePartition(slots map[string]bool, l *links, r rules, old partition) partition {
	j := joiner{unions: unions{}, rules: r, slots: slots, globs: map[string]string{}}
	p := partition{of: map[string]*group{}, databases: findDatabases(slots)}
	j.joinRuled(p.databases)
	learnt := map[string]history.Learnt{}
	isFree := remembered(func(name string) bool {
		return slots[name] && j.globs[name] == "" && !l.own[name].Apart && !r.independent.Match(name)
	})
	suspects, isSuspect := suspects{}, remembered(mayBeShared)
	l.each(func(a, b string, how history.Learnt) {
		if isFree(a) && isFree(b) {
			learnt[a] |= how
			if !suspects.note(a, b, isSuspect) {
				j.join(a, b)
			}
		}
	})
	p.shared = suspects.joinUnlessShared(j.unions)
	paces := map[*Pace]bool{}
	for _, members := range j.members() {
		g := &group{Set: Set{Members: members, Glob: j.globs[members[0]]}}
		for _, name := range members {
			g.Learnt, g.Database = g.Learnt|learnt[name], g.Database || p.databases[path.Dir(name)]
			p.of[name], p.atTop = g, p.atTop || atTop(name)
		}
		g.pace = old.paceOf(members, g.Database, paces)
		p.groups = append(p.groups, g)
	}
	return p
}

// remembered asks a slow question only once for each name.
func remembered(ask func(name string) bool) func(name string) bool {
	answers := map[string]bool{}
	return func(name string) bool {
		if _, known := answers[name]; !known {
			answers[name] = ask(name)
		}
		return answers[name]
	}
}

// paceOf returns a Pace that carries on from those of the sets which these slots were in. It is one of those itself
// unless another set has taken it, since a caller that is recording the set still has that one.
func (p *partition) paceOf(members []string, database bool, taken map[*Pace]bool) *Pace {
	var before []*Pace
	for _, name := range members {
		if old := p.of[name]; old != nil && !slices.Contains(before, old.pace) {
			before = append(before, old.pace)
		}
	}
	pace := &Pace{}
	if i := slices.IndexFunc(before, func(old *Pace) bool { return !taken[old] }); i >= 0 {
		pace = before[i]
	}
	taken[pace] = true
	pace.carryOn(before, database)
	return pace
}

func findDatabases(slots map[string]bool) map[string]bool {
	dirs := map[string]bool{}
	for name := range slots {
		if dir := path.Dir(name); databaseManifest.MatchString(path.Base(name)) &&
			slots[path.Join(dir, databaseCurrent)] {
			dirs[dir] = true
		}
	}
	return dirs
}

// joinRuled joins the slots that a glob or a LevelDB folder makes a set of.
func (j *joiner) joinRuled(databases map[string]bool) {
	if len(j.rules.sets)+len(databases) == 0 {
		return
	}
	first := map[ruled]string{}
	for name := range j.slots {
		rule, matched := j.rules.ruleFor(name)
		switch {
		case !matched && !databases[path.Dir(name)], j.rules.independent.Match(name):
			continue
		case matched:
			j.globs[name] = rule.glob
		default:
			rule.dir = path.Dir(name)
		}
		if first[rule] == "" {
			first[rule] = name
		}
		j.join(name, first[rule])
	}
}

// suspects has the links of each file that may be shared between saves.
type suspects map[string][]string

// note reports whether the link has such a file at either end.
func (s suspects) note(a, b string, isSuspect func(string) bool) (noted bool) {
	for _, ends := range [][2]string{{a, b}, {b, a}} {
		if isSuspect(ends[0]) || isAbove(ends[0], ends[1]) {
			s[ends[0]], noted = append(s[ends[0]], ends[1]), true
		}
	}
	return noted
}

// joinUnlessShared returns the files that turn out to be shared, in order, and joins the others to their sets.
// It decides on the deepest files first, since those above them need to know which saves there are below.
func (s suspects) joinUnlessShared(u unions) (shared []string) {
	byDepth := map[int][]string{}
	for name := range s {
		depth := strings.Count(name, "/")
		byDepth[depth] = append(byDepth[depth], name)
	}
	isSharedFile := map[string]bool{}
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(byDepth))) {
		for _, name := range byDepth[depth] {
			isSharedFile[name] = isShared(name, s.savesJoinedBy(name, u, isSharedFile))
		}
		for _, name := range byDepth[depth] {
			if isSharedFile[name] {
				shared = append(shared, name)
				continue
			}
			for _, other := range s[name] {
				if !isSharedFile[other] && !isAbove(other, name) {
					u.join(name, other)
				}
			}
		}
	}
	slices.Sort(shared)
	return shared
}

// savesJoinedBy sorts a file's links by the saves that they lead to. It leaves out those to files that are undecided.
func (s suspects) savesJoinedBy(name string, u unions, isSharedFile map[string]bool) [][]string {
	byRoot := map[string][]string{}
	for _, other := range s[name] {
		decided := s[other] == nil || isAbove(name, other) && !isSharedFile[other]
		if root := u.root(other); decided && !isAbove(other, name) {
			byRoot[root] = append(byRoot[root], other)
		}
	}
	return slices.Collect(maps.Values(byRoot))
}

// unions has, for each name that was joined to another, a name that is nearer to the root of both.
type unions map[string]string

func (u unions) root(name string) string {
	root := name
	for u[root] != "" {
		root = u[root]
	}
	for name != root {
		name, u[name] = u[name], root
	}
	return root
}

func (u unions) join(a, b string) {
	if a, b = u.root(a), u.root(b); a != b {
		u[a] = b
	}
}

// members returns each union's names, in order.
func (u unions) members() (lists [][]string) {
	byRoot := map[string][]string{}
	for name := range u {
		root := u.root(name)
		byRoot[root] = append(byRoot[root], name)
	}
	for root, names := range byRoot {
		lists = append(lists, slices.Sorted(slices.Values(append(names, root))))
	}
	return lists
}

package sets

import (
	"slices"

	"savescope/engine/history"
)

const (
	// enoughLinks keep a slot in its set when one or two others are taken out. It gets more only to join another set.
	enoughLinks = 4
	maxLinks    = 4096
)

// links is the graph of which slots were saved together. Each link is kept at one of its ends.
type links struct {
	own map[string]history.Links
	// guessed has the links from writes that are not recorded yet. The file may turn out to be a temporary one.
	guessed   map[string][]string
	guessedBy map[string][]string
	named     map[string]int // How many own links lead to each name.
}

func newLinks() links {
	return links{
		own: map[string]history.Links{}, guessed: map[string][]string{}, guessedBy: map[string][]string{},
		named: map[string]int{},
	}
}

func (l *links) setOwn(name string, own history.Links) {
	for _, other := range l.own[name].With {
		l.named[other]--
		if l.named[other] == 0 {
			delete(l.named, other)
		}
	}
	for _, other := range own.With {
		l.named[other]++
	}
	l.own[name] = own
	if len(own.With) == 0 && !own.Apart {
		delete(l.own, name)
	}
}

// add reports whether any of the links is new.
func (l *links) add(name string, others []string, how history.Learnt) bool {
	own := l.own[name]
	before := len(own.With)
	own.With = slices.Clip(own.With)
	for _, other := range others {
		if other != name && len(own.With) < maxLinks && !slices.Contains(own.With, other) {
			own.With = append(own.With, other)
		}
	}
	if len(own.With) == before {
		return false
	}
	own.How |= how
	l.setOwn(name, own)
	return true
}

func (l *links) count(name string) int { return len(l.own[name].With) + len(l.guessed[name]) }

func (l *links) mentions(name string) bool {
	return l.count(name)+l.named[name]+len(l.guessedBy[name]) > 0
}

func (l *links) joins(a, b string) bool {
	from := func(a, b string) bool { return slices.Contains(l.own[a].With, b) || slices.Contains(l.guessed[a], b) }
	return from(a, b) || from(b, a)
}

func (l *links) guess(name, other string) {
	l.guessed[name] = append(l.guessed[name], other)
	l.guessedBy[other] = append(l.guessedBy[other], name)
}

func (l *links) confirm(name string) {
	l.add(name, take(l.guessed, l.guessedBy, name), history.SeenTogether)
}

// dropGuesses reports whether there were any.
func (l *links) dropGuesses(name string) bool {
	from, to := take(l.guessed, l.guessedBy, name), take(l.guessedBy, l.guessed, name)
	return len(from)+len(to) > 0
}

// take removes a name's links from a map and from its reverse, and returns their other ends.
func take(forward, reverse map[string][]string, name string) []string {
	others := forward[name]
	delete(forward, name)
	for _, other := range others {
		reverse[other] = slices.DeleteFunc(reverse[other], func(n string) bool { return n == name })
		if len(reverse[other]) == 0 {
			delete(reverse, other)
		}
	}
	return others
}

// each visits every link, guessed or not.
func (l *links) each(visit func(a, b string, how history.Learnt)) {
	for name, own := range l.own {
		for _, other := range own.With {
			visit(name, other, own.How)
		}
	}
	for name, others := range l.guessed {
		for _, other := range others {
			visit(name, other, history.SeenTogether)
		}
	}
}

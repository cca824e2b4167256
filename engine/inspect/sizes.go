package inspect

import (
	"cmp"
	"errors"
	"slices"

	"savescope/engine/format"
	"savescope/engine/tree"
)

// Part is a value of a save that knows how many bytes of the payload it takes. The zero Part is one that a save lacks.
type Part struct {
	Path  string
	Bytes int64
	node  *tree.Node
	sizer format.Sizer
}

// Measure decodes a save once more, with the places of its values, and returns the Part that is all of it.
// A save that is cut is measured up to the cut.
func (s *Save) Measure() (Part, error) {
	if s.Decoder != "" && s.Tree != nil {
		return Part{Bytes: format.Sizer{}.Of(s.Tree), node: s.Tree}, nil
	}
	options := s.options
	options.Salvage = s.Tree == nil && s.MayBeCut()
	doc := format.Measure(s.Data, options)
	if doc.Tree == nil || s.Decoder != "" {
		return Part{}, errors.New(cmp.Or(doc.Cause, s.Unreadable()))
	}
	return Part{Bytes: doc.ContentSize(), node: doc.Tree, sizer: doc.Sizer()}, nil
}

// Exact reports whether the sizes are bytes of the payload. Otherwise they are the lengths of keys and values as text.
func (p Part) Exact() bool { return p.sizer.Exact() }

// Find returns the part that a field names in a whole save.
func (p Part) Find(field tree.Field) (Part, error) {
	trail, err := p.node.Find(field)
	for _, i := range trail {
		p = p.child(i, p.node.ChildSteps()(i))
	}
	if err != nil {
		return Part{}, err
	}
	return p, nil
}

func (p Part) child(index int, step string) Part {
	n, sizer := &p.node.Children[index], p.sizer.ForChild(index)
	return Part{Path: tree.Join(p.Path, step), Bytes: sizer.Of(n), node: n, sizer: sizer}
}

// childByStep returns a function that finds a child by its step of a path, or else gives the zero Part.
func (p Part) childByStep() func(step string) Part {
	places := map[string]int{}
	if p.node != nil {
		stepOf := p.node.ChildSteps()
		for i := range slices.Backward(p.node.Children) {
			places[stepOf(i)] = i
		}
	}
	return func(step string) Part {
		if i, found := places[step]; found {
			return p.child(i, step)
		}
		return Part{}
	}
}

// Size is one row of a report on sizes.
type Size struct {
	Path   string `json:"path"`
	Bytes  int64  `json:"bytes"`
	Items  int    `json:"items"`           // how many members or elements it has
	Growth *int64 `json:"growth,omitzero"` // since the earlier save, if there is one
}

// These bound the report.
const (
	mostAtTop, mostBelow = 30, 5 // children of one value
	deepestSize          = 12
	notableShare         = 20 // a value below the top is listed if it has one part in so many, of the size or growth
)

// Sizes lists the largest children of a part, and the values further down that have much of its size or of its growth.
// The largest comes first. earlier is the same part of an earlier save, or nil. unlisted counts the other children.
func (p Part) Sizes(earlier *Part, muted tree.Patterns) (rows []Size, unlisted int) {
	r := sizeReport{muted: muted, compares: earlier != nil, whole: sizedPair{now: p}}
	if earlier != nil {
		r.whole.before = *earlier
	}
	listed := r.addChildren(r.whole, 0)
	slices.SortStableFunc(r.rows, func(a, b Size) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return r.rows, len(p.node.Children) - listed
}

type sizedPair struct{ before, now Part }

func (p sizedPair) growth() int64 { return p.now.Bytes - p.before.Bytes }

type sizeReport struct {
	whole    sizedPair
	compares bool
	muted    tree.Patterns
	rows     []Size
}

// share is how much of the whole's size a value has, or of its growth if that is more.
func (r *sizeReport) share(p sizedPair) float64 {
	share := float64(p.now.Bytes) / float64(max(1, r.whole.now.Bytes))
	if r.compares && r.whole.growth() > 0 {
		return max(share, float64(min(p.growth(), r.whole.growth()))/float64(r.whole.growth()))
	}
	return share
}

func (r *sizeReport) addChildren(parent sizedPair, depth int) (listed int) {
	most := mostBelow
	if depth == 0 {
		most = mostAtTop
	}
	chosen := r.greatestChildren(parent, most)
	for _, c := range chosen {
		notable := r.share(c)*notableShare >= 1
		if depth > 0 && !notable {
			break
		}
		row := Size{Path: c.now.Path, Bytes: c.now.Bytes, Items: len(c.now.node.Children)}
		if r.compares {
			row.Growth = new(c.growth())
		}
		r.rows = append(r.rows, row)
		if notable && depth < deepestSize && !c.now.node.IsVector() && len(r.rows) < mostAtTop*mostBelow {
			r.addChildren(c, depth+1)
		}
	}
	return len(chosen)
}

// greatestChildren returns those with the greatest share, in that order.
func (r *sizeReport) greatestChildren(parent sizedPair, most int) (chosen []sizedPair) {
	stepOf, earlier := parent.now.node.ChildSteps(), parent.before.childByStep()
	for i := range parent.now.node.Children {
		step := stepOf(i)
		c := sizedPair{earlier(step), parent.now.child(i, step)}
		at := len(chosen)
		for at > 0 && r.share(chosen[at-1]) < r.share(c) {
			at--
		}
		if at < most && !r.muted.Match(c.now.Path) {
			chosen = slices.Insert(chosen[:min(len(chosen), most-1)], at, c)
		}
	}
	return chosen
}

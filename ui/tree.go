package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/internal/words"
)

// treeTab is the save's fields, as a folding tree. The cursor stays on its field when a new save arrives.
type treeTab struct {
	*subject
	list
	root    *tree.Node // nil while there are no fields to show
	outline *outline   // of the last tree that there was
	of      string     // the slot that the folds are of
	anchor  []landmark // the way to the cursor's field
	query   string
	absent  bool // nothing matches the query
}

func (t *treeTab) arrange(a area) {
	t.refresh()
	t.fit(t.rows(), a.height-1)
}

// rows counts them. A root with no children has one for itself.
func (t *treeTab) rows() int {
	if t.root == nil {
		return 0
	}
	return max(t.outline.rows(), 1)
}

func (t *treeTab) between(from, to int) []outlineRow {
	if len(t.root.Children) == 0 {
		return []outlineRow{{node: t.root}}
	}
	return t.outline.window(from, to)
}

func (t *treeTab) current() outlineRow { return t.between(t.cursor, t.cursor+1)[0] }

func (t *treeTab) refresh() {
	if t.of != t.slot.Name {
		t.of, t.root, t.outline, t.anchor, t.absent = t.slot.Name, nil, nil, nil, false
	}
	var root *tree.Node
	if save, _ := t.save(); save != nil {
		root = save.Tree
	}
	if root == t.root {
		return
	}
	if t.root = root; root != nil {
		old := t.outline
		if t.outline = newOutline(root); old != nil {
			t.outline.inherit(old)
		}
		cursor := t.outline.reveal(t.outline.follow(t.anchor))
		t.cursor, t.top = cursor, t.top+cursor-t.cursor
	}
}

func (t *treeTab) moveTo(row int) {
	t.cursor = row
	t.fit(t.rows(), t.height)
	t.anchor, _ = t.current().way()
}

// jump puts a row that is out of sight in the middle of the window, so that what is round it shows too.
func jump(l *list, row int) {
	if l.cursor = row; row < l.top || row >= l.top+l.height {
		l.top = row - l.height/2
	}
}

// seek moves to the next value that matches and has a row, and reports whether there is one.
func (t *treeTab) seek(backward bool, match func(*tree.Node) bool) bool {
	if t.refresh(); t.root == nil {
		return false
	}
	row := t.current()
	_, from := row.way()
	if !backward && row.node.IsVector() { // its parts are on this row too
		from = append(from, len(row.node.Children)-1)
	}
	trail, found := t.root.Next(from, backward, func(n *tree.Node) bool { return match(n) && (n != t.root || len(n.Children) == 0) })
	if found {
		jump(&t.list, t.outline.reveal(trail))
		t.moveTo(t.cursor)
	}
	return found
}

// hit matches a key or a value. A vector is one row, so it stands for its parts.
func (t *treeTab) hit() func(*tree.Node) bool {
	query := strings.ToLower(t.query)
	has := func(text string) bool {
		return len(text) >= len(query) && words.ContainsLower(text, query)
	}
	return func(n *tree.Node) bool {
		return has(n.Key) || has(n.Text) || n.IsVector() && slices.ContainsFunc(n.Children, func(part tree.Node) bool { return has(part.Text) })
	}
}

func (t *treeTab) filter() string { return t.query }

// setFilter searches as the query is typed, staying put while the field under the cursor still matches.
func (t *treeTab) setFilter(query string) {
	t.query = query
	t.absent = query != "" && t.root != nil && !t.hit()(t.current().node) && !t.seek(false, t.hit())
}

func (t *treeTab) place() string {
	if t.absent {
		return "no match"
	}
	return t.list.place()
}

func (t *treeTab) hints() []key.Binding {
	if t.query != "" {
		return []key.Binding{keyNextMatch, keyPreviousMatch, relabel(keyBack, "end the search")}
	}
	if t.root == nil {
		return []key.Binding{relabel(keyFilter, "search")}
	}
	enter := "view"
	if row := t.current(); row.isUnfolded() {
		enter = "fold"
	} else if folds(row.node) {
		enter = "unfold"
	}
	return []key.Binding{relabel(keyOpen, enter), relabel(keyFilter, "search"), keyNextChange, relabel(keyCopyValue, "copy"), relabel(keyMute, "mute")}
}

func (t *treeTab) press(msg tea.KeyMsg) request {
	if t.root == nil {
		return nil
	}
	row := t.current()
	if r := pressOnField(msg, row.path, row.node); r != nil {
		return r
	}
	isOpen := row.isUnfolded()
	switch {
	case key.Matches(msg, keyNextMatch, keyPreviousMatch) && t.query != "":
		t.absent = !t.seek(key.Matches(msg, keyPreviousMatch), t.hit())
	case key.Matches(msg, keyNextChange, keyPreviousChange):
		if !t.seek(key.Matches(msg, keyPreviousChange), func(n *tree.Node) bool { return t.opened.marks[n] >= changed }) {
			return t.nowhereToGo().request()
		}
	case key.Matches(msg, keyOpen) && !folds(row.node):
		return just(func(m *model) { m.dialog = valueDialog(row) })
	case key.Matches(msg, keyOpen), key.Matches(msg, keyUnfold) && !isOpen && folds(row.node), key.Matches(msg, keyFold) && isOpen:
		row.parent.enter(row.index).unfolded = !isOpen
		if !isOpen { // bring what was unfolded into sight
			t.top = max(t.top, t.cursor+min(len(row.node.Children), t.height/2)+1-t.height)
		}
	case key.Matches(msg, keyUnfold) && isOpen:
		t.cursor++
	case key.Matches(msg, keyFold) && row.depth > 0:
		_, trail := row.parent.way()
		t.cursor = t.outline.reveal(trail)
	default:
		t.move(msg)
	}
	t.moveTo(t.cursor)
	return nil
}

// nowhereToGo says why no row is marked as changed.
func (t *treeTab) nowhereToGo() notice {
	switch o := t.opened; {
	case len(o.Changes) > 0:
		return notice{themes.Plain, "fields were only removed; the Changes tab lists them"}
	case o.Muted > 0:
		return notice{themes.Plain, "only muted fields have changed in this version"}
	}
	return notice{themes.Plain, "no field has changed in this version"}
}

// valueDialog shows a value that may be too long for its row.
func valueDialog(row outlineRow) *dialog {
	const most = 16 << 10
	return &dialog{title: "Field", body: func(a area) []line {
		return fieldLines(a, []field{{"path", row.path}, {"value", row.node.Summary(most)}})
	}}
}

func (t *treeTab) draw(a area) []line {
	save, instead := t.save()
	switch {
	case save == nil:
		return a.say(themes.Faint, instead)
	case save.Tree == nil && save.Locked: // the banner says why
		return a.say(themes.Faint, "There are no fields to show without the password. The Hex tab has its bytes.")
	case save.Tree == nil:
		return a.say(themes.Faint, fmt.Sprintf("There are no fields to show: %s. The Hex tab has its bytes.", save.Unreadable()))
	}
	from, to := t.window()
	rows := t.between(from, to)
	path := rows[t.cursor-from].path
	var notes line
	if t.opened.muted.Match(path) {
		notes = notes.add(themes.Faint, "  muted")
	}
	if save.Cause != "" && !save.Locked {
		notes = notes.add(themes.Warn, "  "+save.Cause)
	}
	crumb := styled(themes.Accent, " "+tail(path, max(a.text()-notes.width(), a.text()/3))).join(notes)
	return append([]line{crumb}, t.list.draw(a, func(i int) line { return t.drawRow(a, rows[i-from]) })...)
}

func (t *treeTab) drawRow(a area, r outlineRow) line {
	l := gap(1)
	switch t.opened.marks[r.node] {
	case added:
		l = styled(themes.Good, "+")
	case changed:
		l = styled(themes.Warn, "~")
	case changedInside:
		l = styled(themes.Warn, a.glyphs.Levels[0])
	}
	l = l.join(gap(min(2*r.depth, a.width/3)))
	label := styled(themes.Plain, tail(r.label(), a.width*2/3)+" ")
	if !folds(r.node) {
		return l.join(gap(2), label).add(valueRole(r.node), r.node.Summary(a.width))
	}
	count := fmt.Sprintf("[%d] ", len(r.node.Children))
	if r.node.Kind == tree.Object {
		count = ""
	}
	if r.isUnfolded() {
		return l.add(themes.Accent, a.glyphs.Unfolded+" ").join(label).add(themes.Faint, count)
	}
	return l.add(themes.Accent, a.glyphs.Folded+" ").join(label).add(themes.Faint, count+r.node.Summary(a.width))
}

func valueRole(n *tree.Node) themes.Role {
	switch {
	case n.Kind == tree.String:
		return themes.Text
	case n.Kind == tree.Number, n.IsVector():
		return themes.Number
	case n.Branch(), n.Kind == tree.Bytes:
		return themes.Faint
	}
	return themes.Word
}

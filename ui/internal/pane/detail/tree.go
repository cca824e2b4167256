package detail

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// treeTab is the save's fields, as a folding tree. The cursor stays on its field when a new save arrives.
type treeTab struct {
	*subject
	widget.List
	root      *tree.Node // It is nil while there are no fields to show.
	outline   *outline   // The folds of the last tree that was shown.
	foldsSlot string     // The slot that the folds belong to.
	anchor    []childID  // The route to the field under the cursor.
	seeking   soughtField
	part      string // The path of the part of a vector that was sought, until the cursor leaves the vector's row.
	query     string
	noMatch   bool // Nothing matches the query.
}

// soughtField is a field to move to once its version is open.
type soughtField struct {
	in   versionPair
	path string
}

func (t *treeTab) Arrange(a widget.Area) {
	t.refresh()
	t.Fit(t.rows(), a.Height-1)
	if t.open != nil && t.open.versionPair == t.seeking.in && t.root != nil {
		trail := nearestTrail(t.root, t.seeking.path)
		t.JumpTo(t.outline.reveal(trail))
		t.part = ""
		t.moveTo(t.Cursor)
		if row := t.current(); row.node.IsVector() && len(trail) > row.depth+1 {
			t.part = tree.Join(row.path, row.node.ChildSteps()(trail[row.depth+1]))
		}
		t.seeking = soughtField{}
	}
}

func (t *treeTab) seekPath(path string) {
	t.seeking.in, _ = t.wantedPair()
	t.seeking.path = path
}

// nearestTrail returns the way to a field or, if the save lacks it, to the nearest value that would contain it.
func nearestTrail(root *tree.Node, path string) tree.Trail {
	for ; path != ""; path = path[:max(strings.LastIndexAny(path, ".["), 0)] {
		field, err := tree.ParseField(path)
		if err != nil { // The cut fell inside a quoted key.
			continue
		}
		if trail, err := root.Find(field); err == nil {
			return trail
		}
	}
	return nil
}

// rows returns the number of rows. A root with no children has one for itself.
func (t *treeTab) rows() int {
	if t.root == nil {
		return 0
	}
	return max(t.outline.rows(), 1)
}

func (t *treeTab) rowsBetween(from, to int) []outlineRow {
	if len(t.root.Children) == 0 {
		return []outlineRow{{node: t.root}}
	}
	return t.outline.window(from, to)
}

func (t *treeTab) current() outlineRow { return t.rowsBetween(t.Cursor, t.Cursor+1)[0] }

// field returns the field that keys act on: the one under the cursor, or the part of it that was sought.
func (t *treeTab) field() (path string, value *tree.Node) {
	row := t.current()
	if t.part != "" && row.node.IsVector() {
		stepOf := row.node.ChildSteps()
		for i := range row.node.Children {
			if tree.Join(row.path, stepOf(i)) == t.part {
				return t.part, &row.node.Children[i]
			}
		}
	}
	return row.path, row.node
}

func (t *treeTab) refresh() {
	if t.foldsSlot != t.slot.Name {
		t.foldsSlot, t.root, t.outline, t.anchor, t.noMatch = t.slot.Name, nil, nil, nil, false
	}
	var root *tree.Node
	if save, _ := t.openSave(); save != nil {
		root = cmp.Or(save.Tree, t.open.upToCut)
	}
	if root == t.root {
		return
	}
	t.root = root
	if root != nil {
		old := t.outline
		t.outline = newOutline(root)
		if old != nil {
			t.outline.copyFolds(old)
		}
		cursor := t.outline.reveal(t.outline.follow(t.anchor))
		t.Cursor, t.Top = cursor, t.Top+cursor-t.Cursor
	}
}

func (t *treeTab) moveTo(row int) {
	t.Cursor = row
	t.Fit(t.rows(), t.Height)
	t.anchor, _ = t.current().route()
	if path, _ := t.field(); path != t.part {
		t.part = ""
	}
}

// seek moves to the next value that matches and has a row, and reports whether there is one.
func (t *treeTab) seek(backward bool, match func(*tree.Node) bool) bool {
	t.refresh()
	if t.root == nil {
		return false
	}
	row := t.current()
	_, from := row.route()
	if !backward && row.node.IsVector() { // A vector's parts are on this row too, so they are skipped.
		from = append(from, len(row.node.Children)-1)
	}
	trail, found := t.root.Next(from, backward, func(n *tree.Node) bool {
		return match(n) && (n != t.root || len(n.Children) == 0)
	})
	if found {
		t.JumpTo(t.outline.reveal(trail))
		t.moveTo(t.Cursor)
	}
	return found
}

// queryMatcher returns a test for the query in a key or a value. A vector is one row, so it matches if a part does.
func (t *treeTab) queryMatcher() func(*tree.Node) bool {
	query := strings.ToLower(t.query)
	has := func(text string) bool {
		return len(text) >= len(query) && inspect.ContainsLower(text, query)
	}
	inPart := func(part tree.Node) bool { return has(part.Text) }
	return func(n *tree.Node) bool {
		return has(n.Key) || has(n.Text) || n.IsVector() && slices.ContainsFunc(n.Children, inPart)
	}
}

func (t *treeTab) update(msg tea.Msg) {
	if _, ok := msg.(releaseSaves); ok {
		t.root, t.outline = nil, nil
	}
}

func (t *treeTab) Filter() string { return t.query }

// SetFilter searches as the query is typed, and does not move while the field under the cursor still matches.
func (t *treeTab) SetFilter(query string) {
	t.query = query
	t.noMatch = false
	if match := t.queryMatcher(); query != "" && t.root != nil && !match(t.current().node) {
		t.noMatch = !t.seek(false, match)
	}
}

func (t *treeTab) Position() string {
	if t.noMatch {
		return "no match"
	}
	return t.List.Position()
}

func (t *treeTab) Hints() []key.Binding {
	if t.query != "" {
		return []key.Binding{keys.NextMatch, keys.PreviousMatch, widget.Relabel(widget.KeyBack, "end the search")}
	}
	if t.root == nil {
		return []key.Binding{widget.Relabel(keys.Filter, "search")}
	}
	enter := "view"
	if row := t.current(); row.isUnfolded() {
		enter = "fold"
	} else if hasRows(row.node) {
		enter = "unfold"
	}
	hints := []key.Binding{widget.Relabel(widget.KeyOpen, enter)}
	if t.whyNoEdit() == "" && !hasRows(t.current().node) {
		hints = append(hints, keys.Edit)
	}
	hints = append(hints, widget.Relabel(keys.Filter, "search"), keys.NextChange)
	hints = append(hints, widget.Relabel(keys.CopyValue, "copy"), keys.Mute)
	if t.whyNoEdit() == "" {
		hints = append(hints, keys.AddField, keys.RemoveField)
	}
	return hints
}

func (t *treeTab) Press(msg tea.KeyMsg) tea.Msg {
	if refusal := t.refuseEdit(msg); refusal != nil {
		return refusal
	}
	if t.root == nil {
		return nil
	}
	row := t.current()
	path, value := t.field()
	if r := pressOnField(msg, t.slot.Name, path, value); r != nil {
		return r
	}
	if r := editOnRow(msg, t.slot.Name, row, path, value); r != nil {
		return r
	}
	isOpen := row.isUnfolded()
	switch {
	case key.Matches(msg, keys.NextMatch, keys.PreviousMatch) && t.query != "":
		t.noMatch = !t.seek(key.Matches(msg, keys.PreviousMatch), t.queryMatcher())
	case key.Matches(msg, keys.NextChange, keys.PreviousChange):
		isChanged := func(n *tree.Node) bool { return t.open.marks[n] >= changed }
		if found := t.seek(key.Matches(msg, keys.PreviousChange), isChanged); !found {
			return t.noChangeNotice()
		}
	case key.Matches(msg, widget.KeyOpen) && !hasRows(row.node):
		return valueDialog(row)
	case key.Matches(msg, widget.KeyOpen),
		key.Matches(msg, keys.Unfold) && !isOpen && hasRows(row.node),
		key.Matches(msg, keys.Fold) && isOpen:
		row.parent.childOutline(row.index).unfolded = !isOpen
		if !isOpen { // Scroll so that the new rows show.
			t.Top = max(t.Top, t.Cursor+min(len(row.node.Children), t.Height/2)+1-t.Height)
		}
	case key.Matches(msg, keys.Unfold) && isOpen:
		t.Cursor++
	case key.Matches(msg, keys.Fold) && row.depth > 0:
		_, trail := row.parent.route()
		t.Cursor = t.outline.reveal(trail)
	default:
		t.Move(msg)
	}
	t.moveTo(t.Cursor)
	return nil
}

// noChangeNotice says why no row is marked as changed.
func (t *treeTab) noChangeNotice() widget.Notice {
	switch o := t.open; {
	case len(o.Changes) > 0:
		return widget.Notify(themes.Plain, "fields were only removed; the Changes tab lists them")
	case o.Muted > 0:
		return widget.Notify(themes.Plain, "only muted fields have changed in this version")
	}
	return widget.Notify(themes.Plain, "no field has changed in this version")
}

// valueDialog shows a value that may be too long for its row.
func valueDialog(row outlineRow) *widget.Dialog {
	const maxLength = 16 << 10
	return &widget.Dialog{Title: "Field", Body: func(a widget.Area) []widget.Line {
		return append(a.Field("path", row.path), a.Field("value", row.node.Summary(maxLength))...)
	}}
}

func (t *treeTab) Draw(a widget.Area) []widget.Line {
	save, instead := t.openSave()
	switch {
	case save == nil:
		return a.Paragraph(themes.Faint, instead)
	case save.Tree == nil && save.Locked: // The banner says why.
		return a.Paragraph(themes.Faint, "There are no fields to show without the password. The Hex tab has its bytes.")
	case t.root == nil:
		text := fmt.Sprintf("There are no fields to show: %s. The Hex tab has its bytes.", save.Unreadable())
		lines := a.Paragraph(themes.Faint, text)
		for _, said := range save.Failure.Lines() {
			lines = append(lines, a.Paragraph(themes.Plain, said)...)
		}
		return lines
	}
	from, to := t.Window()
	rows := t.rowsBetween(from, to)
	path, _ := t.field()
	var notes widget.Line
	if t.open.muted.Match(path) {
		notes = notes.Add(themes.Faint, "  muted")
	}
	if t.open.upToCut != nil {
		notes = notes.Add(themes.Bad, "  only up to the cut: "+save.Cause)
	} else if save.Cause != "" && !save.Locked {
		notes = notes.Add(themes.Warn, "  "+save.Cause)
	}
	pathWidth := max(a.TextWidth()-notes.Width(), a.TextWidth()/3)
	heading := widget.Styled(themes.Accent, " "+widget.Tail(path, pathWidth)).Join(notes)
	lines := t.DrawRows(a, func(i int) widget.Line { return t.drawRow(a, rows[i-from]) })
	if t.open.upToCut != nil && len(lines) < t.Height {
		lines = append(lines, widget.Styled(themes.Bad, " "+a.Glyphs.Broken+" the save is cut here"))
	}
	return append([]widget.Line{heading}, lines...)
}

func (t *treeTab) drawRow(a widget.Area, r outlineRow) widget.Line {
	l := widget.Gap(1)
	switch t.open.marks[r.node] {
	case added:
		l = widget.Styled(themes.Good, "+")
	case changed:
		l = widget.Styled(themes.Warn, "~")
	case changedInside:
		l = widget.Styled(themes.Warn, a.Glyphs.Levels[0])
	}
	l = l.Join(widget.Gap(min(2*r.depth, a.Width/3)))
	label := widget.Styled(themes.Plain, widget.Tail(r.label(), a.Width*2/3)+" ")
	if !hasRows(r.node) {
		return l.Join(widget.Gap(2), label).Add(valueRole(r.node), r.node.Summary(a.Width))
	}
	count := fmt.Sprintf("[%d] ", len(r.node.Children))
	if r.node.Kind == tree.Object {
		count = ""
	}
	if r.isUnfolded() {
		return l.Add(themes.Accent, a.Glyphs.Unfolded+" ").Join(label).Add(themes.Faint, count)
	}
	return l.Add(themes.Accent, a.Glyphs.Folded+" ").Join(label).Add(themes.Faint, count+r.node.Summary(a.Width))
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

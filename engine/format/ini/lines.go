package ini

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/godot"
	"savescope/engine/tree"
)

// occurrences returns the values of a key that repeats, or else the one value.
func occurrences(n *tree.Node) []*tree.Node {
	if !n.Repeated {
		return []*tree.Node{n}
	}
	all := make([]*tree.Node, len(n.Children))
	for i := range all {
		all[i] = &n.Children[i]
	}
	return all
}

// line is a kind of child that a section or the file can have. They come in this order.
type line int

const (
	attribute line = iota
	keyLine
	sectionLines
)

func lineOf(src *edit.Source, n *tree.Node) line {
	if n.Repeated {
		n = &n.Children[len(n.Children)-1]
	}
	switch src.Layout(n).Note {
	case noteAttribute:
		return attribute
	case noteLines:
		return sectionLines
	}
	return keyLine
}

// lines changes the children of a section, of the file, or of a key that repeats.
func (e editor) lines(at *edit.Place, change edit.Children) (patches []edit.Patch, err error) {
	for _, i := range change.Remove {
		child := &at.Node.Children[i]
		if err := e.checkRemoval(at, child); err != nil {
			return nil, err
		}
		for _, n := range occurrences(child) {
			member := e.src.Layout(n).Member
			patches = append(patches, edit.Patch{From: member.From, To: member.To})
		}
	}
	var added [sectionLines + 1][]edit.Patch // so that at one offset a key comes before a section
	for _, a := range change.Add {
		kind, text, err := e.newLines(at, a)
		if err != nil {
			return nil, err
		}
		added[kind] = append(added[kind], e.insert(e.offsetFor(at.Node, kind, a.Before), kind, text))
	}
	return slices.Concat(patches, added[attribute], added[keyLine], added[sectionLines]), nil
}

// offsetFor returns where a new child goes: after the last of its kind that is to come before it.
func (e editor) offsetFor(parent *tree.Node, kind line, before int) int {
	for i := min(before, len(parent.Children)) - 1; i >= 0; i-- {
		if child := &parent.Children[i]; lineOf(e.src, child) == kind {
			all := occurrences(child)
			return e.src.Layout(all[len(all)-1]).Member.To
		}
	}
	if inner := e.src.Layout(parent).Inner; kind == keyLine && inner != (decode.Range{}) {
		return inner.From
	}
	for i := range parent.Children {
		if child := &parent.Children[i]; lineOf(e.src, child) >= kind {
			return e.src.Layout(occurrences(child)[0]).Member.From
		}
	}
	return e.end()
}

func (e editor) end() int { return len(bytes.TrimRight(e.src.Data, "\x00")) }

// insert takes text with no line end after it. A file that has none after its last line stays so.
func (e editor) insert(at int, kind line, text string) edit.Patch {
	before, gap := e.src.Data[:at], ""
	if kind == sectionLines && e.airy {
		gap = e.lineEnd
	}
	switch {
	case kind == attribute:
	case at > 0 && !bytes.ContainsAny(before[at-1:], "\r\n"):
		text = e.lineEnd + gap + text
	case at == 0, bytes.HasSuffix(before, []byte(e.lineEnd+e.lineEnd)):
		text += e.lineEnd + gap
	default:
		text = gap + text + e.lineEnd
	}
	return edit.Insert(at, []byte(text))
}

var errOutsideSections = errors.New(`its keys are in sections; add one to a section, or a section as {"key": 1}`)

// newLines spells a new child of a section, of the file, or of a key that repeats.
func (e editor) newLines(at *edit.Place, a edit.Addition) (kind line, text string, err error) {
	if a.Value.From != nil {
		return lineOf(a.Value.From, a.Value.Node), e.copyLines(a.Value), nil
	}
	parent := at.Node
	is := func(kind line) func(tree.Node) bool {
		return func(n tree.Node) bool { return lineOf(e.src, &n) == kind }
	}
	sectioned := slices.ContainsFunc(parent.Children, is(sectionLines))
	switch {
	case parent.Kind == tree.List && sectioned:
		text, err = e.sectionLike(&parent.Children[min(a.Before, len(parent.Children)-1)], a.Value)
		return sectionLines, text, err
	case parent.Kind == tree.List:
		text, err = e.repetition(at, a)
		return keyLine, text, err
	case isResource(e.src.Root) && !hasProperties(at):
		return keyLine, "", errNoProperties
	case at.Parent == nil && a.Value.Node.Kind == tree.Object && (sectioned || !e.godot):
		text, err = e.section(a.Key, a.Value)
		return sectionLines, text, err
	case sectioned && !slices.ContainsFunc(parent.Children, is(keyLine)):
		return keyLine, "", errOutsideSections
	}
	text, err = e.entry(a.Key, nil, a.Value)
	return keyLine, text, err
}

func (e editor) copyLines(value edit.Value) string {
	separator := e.lineEnd
	if e.airy && lineOf(value.From, value.Node) == sectionLines {
		separator += e.lineEnd
	}
	var parts []string
	for _, n := range occurrences(value.Node) {
		parts = append(parts, strings.TrimRight(string(value.From.Member(n)), "\r\n"))
	}
	return strings.Join(parts, separator)
}

// repetition spells one more line of a key that repeats, like the one whose place it takes.
func (e editor) repetition(list *edit.Place, a edit.Addition) (string, error) {
	neighbour := list.Child(min(a.Before, len(list.Node.Children)-1))
	span, err := e.src.Span(neighbour.Node)
	if err != nil {
		return "", err
	}
	key := e.src.Data[e.src.Layout(neighbour.Node).Member.From:span.From]
	text, err := e.respell(neighbour, a.Value)
	if err != nil && !list.Node.Repeated { // the values of var_to_str have nothing in common
		text, err = e.literal(model{}, a.Value)
	}
	return string(key) + text, err
}

// entry spells a key and its value. like may be nil.
func (e editor) entry(key string, like *tree.Node, value edit.Value) (text string, err error) {
	if e.godot {
		text, err = e.literalOrNatural(e.modelOf(like), value)
	} else {
		text, err = e.plain(nil, value)
	}
	if err != nil {
		return "", err
	}
	odd := func(r rune) bool { return r > '~' || !isSimple([]byte{byte(r)}) || r == '[' || r == ']' }
	switch {
	case e.godot && (key == "" || strings.ContainsFunc(key, odd)):
		key, err = quote(key)
	case !isName(key, "=") || strings.ContainsAny(key[:1], "[;#"):
		err = fmt.Errorf("%q cannot be a key in INI", key)
	}
	if e.padded {
		return key + " = " + text, err
	}
	return key + "=" + text, err
}

// isName reports whether a name can stand on a line, given the characters that would end it.
func isName(name, ends string) bool {
	return name != "" && name == strings.TrimSpace(name) && !isBinary([]byte(name)) && !strings.ContainsAny(name, ends)
}

func (e editor) section(name string, value edit.Value) (string, error) {
	if !isName(name, "]") {
		return "", fmt.Errorf("%q cannot be a section's name", name)
	}
	lines := []string{"[" + name + "]"}
	if e.typed && len(value.Node.Children) > 0 {
		lines = append(lines, "")
	}
	for i, child := range value.Node.Children {
		text, err := e.entry(child.Key, nil, value.Child(i))
		if err != nil {
			return "", err
		}
		lines = append(lines, text)
	}
	return strings.Join(lines, e.lineEnd), nil
}

// sectionLike spells a section with the name of another. The keys that are in that one's header go in its own.
func (e editor) sectionLike(other *tree.Node, value edit.Value) (string, error) {
	if value.Node.Kind != tree.Object {
		return "", fmt.Errorf("it is a list of sections, and %s is no object", value)
	}
	ends := "]"
	if len(other.Children) > 0 && lineOf(e.src, &other.Children[0]) == attribute {
		ends = " "
	}
	header, _, _ := strings.Cut(string(e.src.Member(other)), ends)
	var lines []string
	for i, child := range value.Node.Children {
		like := other.Child(child.Key)
		if like == nil || lineOf(e.src, like) != attribute {
			text, err := e.entry(child.Key, like, value.Child(i))
			if err != nil {
				return "", err
			}
			lines = append(lines, text)
			continue
		}
		text, err := e.literal(e.modelOf(like), value.Child(i))
		if err != nil {
			return "", err
		}
		header += " " + strings.TrimPrefix(child.Key, "@") + "=" + text
	}
	if tag := strings.Fields(header)[0]; len(lines) > 0 && tag == "["+godot.Externals {
		return "", errNoProperties
	}
	return strings.Join(slices.Insert(lines, 0, header+"]"), e.lineEnd), nil
}

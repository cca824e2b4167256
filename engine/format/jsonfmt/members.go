package jsonfmt

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// children adds and removes members, elements and lines.
func (w writer) children(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	if err := w.allows(src); err != nil {
		return nil, err
	}
	separator := ","
	if w.lines && at.Parent == nil {
		separator = "\n"
		if bytes.Contains(src.Data, []byte("\r\n")) {
			separator = "\r\n"
		}
	}
	spell := func(a edit.Addition) ([]byte, error) { return w.member(src, at, a) }
	patches, err := src.Separated(at.Node, change, separator, spell)
	if err != nil {
		return nil, err
	}
	count, err := odinCount(src, at, change)
	return append(patches, count...), err
}

// member spells a new child of a branch.
func (w writer) member(src *edit.Source, parent *edit.Place, a edit.Addition) ([]byte, error) {
	if a.Value.From != nil {
		member := a.Value.From.Member(a.Value.Node)
		if member == nil {
			return nil, edit.ErrNotStored
		}
		return member, nil
	}
	model := &tree.Node{Kind: tree.Null} // which takes any JSON, or text
	isNoString := func(n tree.Node) bool { return n.Kind != tree.String }
	if siblings := parent.Node.Children; a.Key == "" && siblings != nil && !slices.ContainsFunc(siblings, isNoString) {
		model = firstOr(siblings, model)
	}
	text, err := typedLiteral(model, w.onOneLine(a.Value.Typed, model))
	if err != nil {
		return nil, err
	}
	if w.lines && parent.Parent == nil && !a.Value.Node.Branch() {
		return nil, errors.New("each line is a JSON object or list")
	}
	if parent.Node.Kind != tree.List {
		text = keyLike(src, parent.Node, a.Key) + text
	}
	return escaped(likeFile(src, text), parent), nil
}

func firstOr(nodes []tree.Node, otherwise *tree.Node) *tree.Node {
	if len(nodes) == 0 {
		return otherwise
	}
	return &nodes[0]
}

// keyLike spells a key and its colon as the object's last member has them.
func keyLike(src *edit.Source, object *tree.Node, key string) string {
	if len(object.Children) == 0 {
		return quote(key) + ":"
	}
	last := &object.Children[len(object.Children)-1]
	member := src.Member(last)
	head := string(member[:max(0, len(member)-len(src.Bytes(last)))])
	colon := head[len(strings.TrimRight(head, " :")):]
	if strings.Count(colon, ":") != 1 {
		colon = ":"
	}
	// Easy Save writes the keys of a dictionary of numbers without quotes, and reads them only so.
	isNumber := func(key string) bool { return jsontext.Value(key).IsValid() && isDecimal([]byte(key)) }
	if head == last.Key+colon && isNumber(last.Key) && isNumber(key) {
		return key + colon
	}
	return quote(key) + colon
}

// odinCount returns the patch for the length that Odin Serializer writes before a list.
func odinCount(src *edit.Source, list *edit.Place, change edit.Children) ([]edit.Patch, error) {
	prefix, isContent := strings.CutSuffix(list.Node.Key, "content")
	if !isContent || !strings.HasPrefix(prefix, "$") || change.Growth() == 0 {
		return nil, nil
	}
	length := list.Parent.Node.Child(prefix + "length")
	if length == nil {
		return nil, nil
	}
	return src.Replace(length, []byte(strconv.Itoa(len(list.Node.Children)+change.Growth())))
}

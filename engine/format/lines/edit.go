package lines

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/textline"
	"savescope/engine/tree"
)

// Editor changes, adds and removes whole lines. The text keeps its line breaks, and its last one or the lack of it.
var Editor = edit.Editor{Set: set, Children: children, Text: true}

var errOnlyLines = errors.New("a text has only its lines; name one, as in lines[1]")

func set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	if at.Node.Branch() {
		return nil, errOnlyLines
	}
	line, err := speller{legacy: !utf8.Valid(src.Data)}.spell(value)
	if err != nil {
		return nil, err
	}
	if isNumber(line) && value.From == nil {
		return src.Replace(at.Node, line)
	}
	member := src.Layout(at.Node).Member
	end := member.From + len(lex.FirstLine(src.Member(at.Node)))
	if len(line) == 0 && end == member.To { // an empty last line is only there if it has its line break
		line = []byte(textline.Break(src.Data))
	}
	return []edit.Patch{{From: member.From, To: end, Data: line}}, nil
}

func children(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	if !at.Node.IsLines() {
		return nil, errOnlyLines
	}
	if len(at.Node.Children)+change.Growth() == 0 {
		return nil, errors.New("it is the only line, and an empty file is no save")
	}
	lineBreak, s := []byte(textline.Break(src.Data)), speller{legacy: !utf8.Valid(src.Data)}
	patches, err := src.Packed(at.Node, change, func(a edit.Addition) ([]byte, error) {
		line, err := s.spell(a.Value)
		return slices.Concat(line, lineBreak), err
	})
	if err != nil || textline.IsStart(src.Data, src.Layout(at.Node).Inner.To) {
		return patches, err
	}
	return withoutLastBreak(src, at.Node, change, patches), nil
}

// withoutLastBreak corrects the patches of a text whose last line has no line break.
func withoutLastBreak(src *edit.Source, list *tree.Node, change edit.Children, patches []edit.Patch) []edit.Patch {
	lineBreak, last := []byte(textline.Break(src.Data)), len(list.Children)-1
	lastKept := last
	for _, removed := range slices.Backward(change.Remove) {
		if removed == lastKept {
			lastKept--
		}
	}
	if len(change.Add) == 0 || change.Add[len(change.Add)-1].Before <= lastKept {
		kept := &list.Children[lastKept]
		if lastKept == last || kept.Text == "" {
			return patches
		}
		member := src.Layout(kept).Member
		return append(patches, edit.Patch{From: textline.End(src.Data, member.From), To: member.To})
	}
	if added := &patches[len(patches)-1]; len(added.Data) > len(lineBreak) {
		added.Data = bytes.TrimSuffix(added.Data, lineBreak)
	}
	if lastKept == last {
		return slices.Insert(patches, 0, edit.Insert(src.Layout(list).Inner.To, lineBreak))
	}
	return patches
}

// speller writes the lines of one text.
type speller struct{ legacy bool }

// spell returns the bytes of a line, without a line break.
func (s speller) spell(value edit.Value) ([]byte, error) {
	if value.From != nil {
		return lex.FirstLine(value.From.Member(value.Node)), nil
	}
	text, err := value.Text()
	switch {
	case err != nil:
		return nil, err
	case strings.ContainsAny(text, "\r\n"):
		return nil, errors.New("it is one line, and cannot hold a line break; add each further line with --add")
	case !s.legacy:
		return []byte(text), nil
	}
	line, err := charmap.Windows1252.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("the file is not UTF-8, and %s cannot be written in Windows-1252", value)
	}
	return line, nil
}

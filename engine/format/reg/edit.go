package reg

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/loose"
	"savescope/engine/format/internal/textline"
	"savescope/engine/tree"
)

// Editor changes an export, and spells values as the registry editor does.
var Editor = edit.Editor{Set: set, Children: children, Text: true}

func formOf(src *edit.Source, n *tree.Node) uint8 {
	span, _ := src.Spans.Of(n) // every value has one
	return span.Form
}

func set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	if err := loose.Finished(src); err != nil {
		return nil, err
	}
	span, err := src.Span(at.Node)
	switch {
	case err != nil:
		return nil, err
	case span.Form == formKey, value.Node.Branch() && value.From != nil:
		return nil, edit.ErrHasFields
	case value.From != nil:
		return src.Replace(at.Node, value.From.Bytes(value.Node))
	}
	s := speller{src: src, column: span.From - src.Layout(at.Node).Member.From}
	text, err := s.replacing(at.Node, value)
	if err != nil {
		return nil, err
	}
	return src.Replace(at.Node, []byte(text))
}

// children adds values after the others of their registry key, and registry keys at the end of the file.
func children(src *edit.Source, at *edit.Place, change edit.Children) (patches []edit.Patch, err error) {
	if err := loose.Finished(src); err != nil {
		return nil, err
	}
	if src.Root.Child(pathKey) == nil {
		return nil, errors.New("it names no registry key")
	}
	for _, i := range change.Remove {
		member := src.Layout(&at.Node.Children[i]).Member
		if member.To == 0 {
			return nil, errors.New("it is the path of the registry key that the file is about")
		}
		patches = append(patches, edit.Patch{From: member.From, To: member.To})
	}
	var values, keys []byte
	for _, a := range change.Add {
		text, err := speller{src: src}.addition(at, a)
		if err != nil {
			return nil, err
		}
		if a.Value.Node.Branch() {
			keys = append(keys, text...)
		} else {
			values = append(values, text...)
		}
	}
	return append(patches, lines(src, src.Layout(at.Node).Inner.To, values), lines(src, len(src.Data), keys)), nil
}

// lines inserts whole lines, also after a last line that has no end.
func lines(src *edit.Source, at int, text []byte) edit.Patch {
	at = min(at, len(bytes.TrimRight(src.Data, "\x00")))
	if len(text) > 0 && src.Data[at-1] != '\n' {
		text = slices.Concat([]byte(textline.Break(src.Data)), text)
	}
	return edit.Insert(at, text)
}

// addition returns the lines of a new value, or of a new registry key.
func (s speller) addition(at *edit.Place, a edit.Addition) (string, error) {
	newline := textline.Break(s.src.Data)
	if a.Value.From != nil {
		text := strings.TrimRight(string(a.Value.From.Member(a.Value.Node)), "\r\n") + newline
		if a.Value.Node.Branch() {
			text += newline
		}
		return text, nil
	}
	if isPref := s.holdsPrefs(at.Node); a.Value.Node.Kind != tree.Object || isPref || at.Parent != nil {
		return s.entry(a.Key, a.Value, isPref)
	}
	path := a.Key
	if !strings.HasPrefix(path, "HKEY_") {
		path = s.src.Root.Child(pathKey).Text + `\` + path
	}
	text, err := s.path(path)
	text += newline
	for i := 0; i < len(a.Value.Node.Children) && err == nil; i++ {
		var line string
		line, err = s.entry(a.Value.Node.Children[i].Key, a.Value.Child(i), false)
		text += line
	}
	return text + newline, err
}

// holdsPrefs reports whether a registry key is Unity's. One that has no values is taken for that, if it is where
// Unity's are: Software\Company\Game.
func (s speller) holdsPrefs(key *tree.Node) bool {
	empty := true
	for i := range key.Children {
		child := &key.Children[i]
		if form := formOf(s.src, child); form == formKey || form == formPath {
			continue
		}
		empty = false
		p := parser{}
		p.Data = s.src.Member(child)
		if _, isPref := prefName(unescaped(string(p.rawQuoted()))); isPref {
			return true
		}
	}
	path := strings.ToLower(s.src.Root.Child(pathKey).Text)
	if key != s.src.Root {
		path += `\` + key.Key
	}
	return empty && strings.HasPrefix(path, `hkey_current_user\software\`) && strings.Count(path, `\`) == 3
}

func (s speller) path(path string) (string, error) {
	if !strings.HasPrefix(path, "HKEY_") || strings.ContainsAny(path, "\r\n\x00") {
		return "", fmt.Errorf("%q is not the path of a registry key", path)
	}
	return s.encoded("[" + path + "]")
}

// entry returns the lines of a name and its value.
func (s speller) entry(key string, value edit.Value, isPref bool) (string, error) {
	if strings.ContainsAny(key, "\r\n\x00") {
		return "", fmt.Errorf("an export cannot hold the name %q", key)
	}
	name := defaultKey
	if isPref {
		name = quote(hashedName(key))
	} else if key != defaultKey {
		name = quote(key)
	}
	name, err := s.encoded(name + "=")
	if err != nil {
		return "", err
	}
	s.column = len(name)
	text, err := s.natural(value, isPref)
	return name + text + textline.Break(s.src.Data), err
}

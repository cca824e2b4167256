// Package yamlfmt reads and edits YAML. It claims only mappings and sequences that are unlike prose, never proves a
// file whole, and does not expand aliases.
package yamlfmt

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/textline"
	"savescope/engine/layer/textenc"
)

// Read reads a stream of documents. One document is the root, and several are a list.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	src, ok := textenc.Decode(payload)
	src = bytes.TrimRight(src, "\x00")
	if !ok || !startsAsYAML(src) {
		return decode.Reading{}, false
	}
	standard := withoutUnityDialect(src)
	roots, err := parse(standard)
	if err != nil || !isConvincing(roots, src) {
		return decode.Reading{}, false
	}
	w := newWalker(standard, src, b)
	w.stream(roots)
	return decode.Reading{}, w.Err == nil
}

// WorkingMemory bounds what the library takes for a payload. Each of its nodes and comments needs some punctuation.
func WorkingMemory(payload []byte) int64 {
	const perMark, copies = 500, 8
	if !startsAsYAML(textenc.Text(payload[:min(len(payload), 4*longestStart)])) {
		return 0
	}
	marks := 0
	for _, mark := range []byte(":,-[{?#") {
		marks += bytes.Count(payload, []byte{mark})
	}
	return perMark*int64(marks) + copies*int64(len(payload))
}

// longestStart bounds the comments before the first line that says something.
const longestStart = 16 << 10

// firstLine is a directive, the start of a document, an element or a key.
var firstLine = regexp.MustCompile(`^(%YAML |%TAG |(---|-|\?)(\s|$)|![!\w]|&\w+$|:?[^\s:,\[{<>=][^:={]*:(\s|$))`)

func startsAsYAML(src []byte) bool {
	const longestKey = 128
	src = src[:min(len(src), longestStart)]
	at := lex.SkipSpace(src, 0)
	for at < len(src) && src[at] == '#' {
		at = lex.SkipSpace(src, textline.End(src, at))
	}
	return firstLine.Match(lex.FirstLine(src[at:min(len(src), at+longestKey)]))
}

// unityDocument is a document's first line. Unity declares its tag handle only for the first document, and may put a
// word after the anchor. Both break the standard.
var unityDocument = regexp.MustCompile(`(?m)^--- !u!\d+ &-?\d+( stripped)?`)

func isUnitys(src []byte) bool { return bytes.Contains(src[:min(len(src), 128)], []byte("%TAG !u! ")) }

// withoutUnityDialect returns a text that the library reads, in which everything is at the same offset.
func withoutUnityDialect(src []byte) []byte {
	if !isUnitys(src) {
		return src
	}
	return unityDocument.ReplaceAllFunc(src, func(line []byte) []byte {
		line = bytes.Replace(line, []byte("!u!"), []byte("!u-"), 1)
		return bytes.Replace(line, []byte("stripped"), []byte("        "), 1)
	})
}

func parse(src []byte) (roots []*yaml.Node, err error) {
	in := yaml.NewDecoder(bytes.NewReader(src))
	for {
		var document yaml.Node
		if err := in.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

// isConvincing tells data from the notes and logs that happen to be valid YAML.
func isConvincing(roots []*yaml.Node, src []byte) bool {
	declared := bytes.HasPrefix(src, []byte("---")) || bytes.HasPrefix(src, []byte("%"))
	found := false
	for _, root := range roots {
		switch {
		case root.Kind == yaml.ScalarNode && root.Value != "", repeatsKey(root):
			return false
		case root.Kind != yaml.ScalarNode:
			found = found || declared || isData(root)
		}
	}
	return found
}

func repeatsKey(n *yaml.Node) bool {
	seen := map[string]bool{}
	for i := 0; i < len(n.Content) && n.Kind == yaml.MappingNode; i += 2 {
		key := n.Content[i]
		if seen[key.Value] && key.Kind == yaml.ScalarNode {
			return true
		}
		seen[key.Value] = true
	}
	return false
}

var severity = regexp.MustCompile(`\b(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|Info|Warning|Error|Note)\b`)

// isData reports whether a collection has another in it, or else mostly short names and values.
func isData(root *yaml.Node) bool {
	step, mostWords := 1, 1
	if root.Kind == yaml.MappingNode {
		step, mostWords = 2, 3
	}
	entries, short, typed := len(root.Content)/step, 0, 0
	for i := 0; i < len(root.Content); i += step {
		key, value := root.Content[i], root.Content[i+step-1]
		switch {
		case step == 2 && (strings.Count(key.Value, " ") >= mostWords || severity.MatchString(key.Value)):
		case value.Kind != yaml.ScalarNode:
			return true
		case value.Style != 0 || value.Tag != "!!str" && value.Value != "":
			typed++
		case strings.Count(value.Value, " ") < mostWords:
			short++
		}
	}
	return typed > 0 && 2*(typed+short) >= entries || entries > 1 && 3*short >= 2*entries
}

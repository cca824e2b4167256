package tomledit

import (
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// parse returns the outline of the text, up to the first error if there is one.
func (s source) parse() (outline, error) {
	var o outline
	var parser unstable.Parser
	parser.Reset([]byte(s.text))
	for parser.NextExpression() {
		switch node := parser.Expression(); {
		case node.Kind != unstable.KeyValue:
			o.tables = append(o.tables, s.readHeader(node))
		case len(o.tables) == 0:
			o.top = append(o.top, s.readPair(node))
		default:
			last := &o.tables[len(o.tables)-1]
			last.members = append(last.members, s.readPair(node))
		}
	}
	return o, parser.Error()
}

func (s source) readHeader(node *unstable.Node) table {
	name, key := readKey(node)
	t := table{name: name, repeated: node.Kind == unstable.ArrayTable}
	t.header.start = strings.LastIndexByte(s.text[:key.start], '[')
	t.header.end = key.end + strings.IndexByte(s.text[key.end:], ']') + 1
	if t.repeated {
		t.header = span{t.header.start - 1, t.header.end + 1}
	}
	return t
}

func (s source) readPair(node *unstable.Node) pair {
	name, key := readKey(node)
	equals := s.skipSpace(key.end)
	return pair{spanOf(node), name, s.readValue(node.Value(), s.skipSpace(equals+1))}
}

// readValue is told where the value starts, since the parser gives no whole range for an array or an inline table.
func (s source) readValue(node *unstable.Node, start int) value {
	v := value{kind: node.Kind, span: spanOf(node)}
	if node.Kind != unstable.Array && node.Kind != unstable.InlineTable {
		return v
	}
	at := s.nextItem(start + 1)
	for children := node.Children(); children.Next(); {
		if node.Kind == unstable.Array {
			element := s.readValue(children.Node(), at)
			v.elements = append(v.elements, element)
			at = s.nextItem(element.end)
		} else {
			member := s.readPair(children.Node())
			v.members = append(v.members, member)
			at = s.nextItem(member.end)
		}
	}
	v.span = span{start, at + 1}
	return v
}

func spanOf(node *unstable.Node) span {
	return span{int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)}
}

func readKey(node *unstable.Node) (name string, at span) {
	var parts []string
	for keys := node.Key(); keys.Next(); {
		if len(parts) == 0 {
			at = spanOf(keys.Node())
		}
		at.end = spanOf(keys.Node()).end
		parts = append(parts, string(keys.Node().Data))
	}
	return Fold(strings.Join(parts, ".")), at
}

package query_test

import (
	"testing"

	"savescope/engine/query"
)

func TestATextThatIsAPathFindsItsField(t *testing.T) {
	s := newShelf(t)
	s.save("a", `{"pet":{"name":"Rex"},"pos":{"x":1,"y":2},"party":{"__type":"L","value":[{"id":"a","hp":5}]}}`,
		`{"pet":{"name":"Rex"},"pos":{"x":9,"y":2},"party":{"__type":"L","value":[{"id":"a","hp":4}]}}`,
		`{"pos":{"x":9,"y":3},"party":{"__type":"L","value":[{"id":"a","hp":4}]},"a.b":1}`)
	s.expect(t, query.Question{Text: "party[*].hp", Newest: true}, "a@3 party[id=a].hp=4")
	s.expect(t, query.Question{Text: "a.b", Newest: true}, `a@3 "a.b"=1`)
	s.expect(t, query.Question{Changed: "party[id=a].hp"}, "a@2 party[id=a].hp=4")
	s.expect(t, query.Question{Changed: "pos.y"}, "a@3 pos.y=3")
	s.expect(t, query.Question{Changed: "name"}, "a@3 pet=")
}

package edit

import "savescope/engine/tree"

// Widest returns the element whose type a new list takes, in a format whose lists have one type: a fraction before a
// large whole number, and that before a small one. The list may not be empty.
func (v Value) Widest() Value {
	widest := v.Child(0)
	for i := range v.Node.Children {
		element := v.Child(i)
		if element.Node.Kind != tree.Number || widest.Node.Kind != tree.Number {
			break
		}
		if !element.IsInteger() {
			return element
		}
		if _, err := element.Int(32); err != nil {
			widest = element
		}
	}
	return widest
}

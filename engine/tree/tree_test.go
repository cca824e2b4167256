package tree

import (
	"testing"
	"unsafe"
)

// Every value of every open save is a Node, so the limits on memory depend on its size.
func TestANodeTakes64Bytes(t *testing.T) {
	const word = unsafe.Sizeof(uintptr(0))
	if size := unsafe.Sizeof(Node{}); word == 8 && size != 8*word {
		t.Errorf("a Node takes %d bytes", size)
	}
}

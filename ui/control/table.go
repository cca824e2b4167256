package control

import (
	"context"

	"savescope/engine"
)

// access says whether an operation can change the node, its folder or its peers.
type access bool

const (
	reads   access = false
	mutates access = true
)

// table has every operation, by name. Only define adds to it, while the package's variables are initialized.
var table = map[string]row{}

// row is an Operation of any types.
type row interface {
	// emptyCall returns a call whose request is still to be filled in.
	emptyCall() *Call
}

// Operation is one thing that a node can be asked to do.
type Operation[Request, Reply any] struct {
	name    string
	access  access
	handler func(context.Context, *engine.Node, Request) (Reply, error)
	content func(*Request) *[]byte // nil unless the request can carry a file's content
}

func define[Request, Reply any](
	name string, access access, handler func(context.Context, *engine.Node, Request) (Reply, error),
) *Operation[Request, Reply] {
	op := &Operation[Request, Reply]{name: name, access: access, handler: handler}
	table[name] = op
	return op
}

// withContent names the request's field that holds a file's content, which crosses the socket as a raw body.
// The function returns nil for a request that has no such content.
func (op *Operation[Request, Reply]) withContent(field func(*Request) *[]byte) *Operation[Request, Reply] {
	op.content = field
	return op
}

// Call has a node carry out the operation.
func (op *Operation[Request, Reply]) Call(ctx context.Context, node Node, request Request) (Reply, error) {
	var reply Reply
	err := node.Do(ctx, op.newCall(&request, &reply))
	return reply, err
}

// Match returns a call's request, and the place for its reply, if it is a call of this operation.
// It is for a Node that answers some operation itself.
func (op *Operation[Request, Reply]) Match(call *Call) (request *Request, reply *Reply, ok bool) {
	if call.name != op.name {
		return nil, nil, false
	}
	return call.request.(*Request), call.reply.(*Reply), true
}

func (op *Operation[Request, Reply]) emptyCall() *Call { return op.newCall(new(Request), new(Reply)) }

func (op *Operation[Request, Reply]) newCall(request *Request, reply *Reply) *Call {
	return &Call{
		name: op.name, access: op.access, request: request, reply: reply,
		run: func(ctx context.Context, node *engine.Node) (err error) {
			*reply, err = op.handler(ctx, node, *request)
			return err
		},
		content: func() *[]byte {
			if op.content == nil {
				return nil
			}
			return op.content(request)
		},
	}
}

// Call is one use of an Operation, on its way to a node. It hides the types, so that a Node needs only one method.
type Call struct {
	name    string
	access  access
	request any // points to the Operation's Request
	reply   any // points to its Reply; a reply of type []byte crosses the socket as a raw body
	run     func(context.Context, *engine.Node) error
	content func() *[]byte // returns the request's file content, or nil if it has none
}

package control

import (
	"context"

	"savescope/engine/api"
	"savescope/engine/config"
)

// Bound is a Node whose operations are methods, all called with one context. It implements inspect.Node,
// planner.Node and query.Node.
type Bound struct {
	ctx  context.Context
	node Node
}

// Bind returns a node whose calls are all made with the given context.
func Bind(ctx context.Context, node Node) Bound { return Bound{ctx, node} }

// Status calls the operation of that name.
func (b Bound) Status(scope string) (api.Status, error) {
	return Status.Call(b.ctx, b.node, StatusRequest{Scope: scope})
}

// History calls the operation of that name.
func (b Bound) History(slot string) (api.History, error) {
	return History.Call(b.ctx, b.node, HistoryRequest{Slot: slot})
}

// Timeline calls the operation of that name.
func (b Bound) Timeline(req api.TimelineRequest) ([]api.History, error) {
	return Timeline.Call(b.ctx, b.node, req)
}

// Query calls the operation of that name.
func (b Bound) Query(req api.Query) (api.Results, error) {
	return Query.Call(b.ctx, b.node, req)
}

// SetVersion calls the operation of that name.
func (b Bound) SetVersion(source api.Source) (api.SetVersion, error) {
	return SetVersion.Call(b.ctx, b.node, source)
}

// Content calls the operation of that name.
func (b Bound) Content(source api.Source) ([]byte, error) {
	return Content.Call(b.ctx, b.node, source)
}

// Config calls the operation of that name.
func (b Bound) Config() (config.Config, error) {
	return Config.Call(b.ctx, b.node, None{})
}

// Restore calls the operation of that name.
func (b Bound) Restore(req api.RestoreRequest) (api.Restored, error) {
	return Restore.Call(b.ctx, b.node, req)
}

// Resolve calls the operation of that name.
func (b Bound) Resolve(req api.ResolveRequest) (api.Outcome, error) {
	return Resolve.Call(b.ctx, b.node, req)
}

// Send calls the operation of that name.
func (b Bound) Send(req api.SendRequest) (api.Sent, error) {
	return Send.Call(b.ctx, b.node, req)
}

package control

import (
	"context"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
)

// ForInspect returns a node as package inspect reads it. All of its calls are made with the given context.
func ForInspect(ctx context.Context, node Node) inspect.Node { return inspected{ctx, node} }

type inspected struct {
	ctx  context.Context
	node Node
}

func (i inspected) Status(scope string) (api.Status, error) {
	return Status.Call(i.ctx, i.node, StatusRequest{Scope: scope})
}

func (i inspected) History(slot string) (api.History, error) {
	return History.Call(i.ctx, i.node, HistoryRequest{Slot: slot})
}

func (i inspected) Content(source api.Source) ([]byte, error) {
	return Content.Call(i.ctx, i.node, source)
}

func (i inspected) Config() (config.Config, error) { return Config.Call(i.ctx, i.node, None{}) }

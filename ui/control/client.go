package control

import (
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"path/filepath"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/history"
)

// Client is a node in another process. While that is not running, calls fail with engine.ErrClosed;
// they work again once it is. It is safe for concurrent use.
type Client struct {
	state string

	mu   sync.Mutex
	conn *rpc.Client
}

// NewClient returns a Client of the node with this state directory, whether or not that is running.
func NewClient(state string) *Client { return &Client{state: state} }

// Running reports whether the node can be reached.
func (c *Client) Running() bool {
	_, err := c.connect()
	return err == nil
}

func (c *Client) connect() (*rpc.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil {
		return c.conn, nil
	}
	socket, err := os.ReadFile(filepath.Join(c.state, addressFile))
	if err == nil {
		c.conn, err = rpc.Dial("unix", string(socket))
	}
	return c.conn, err
}

// drop forgets a connection, unless another call has already replaced it.
func (c *Client) drop(conn *rpc.Client) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn == nil || c.conn != conn {
		return nil
	}
	c.conn = nil
	return conn.Close()
}

// Close implements Node.
func (c *Client) Close() error {
	c.mu.Lock()
	conn := c.conn
	c.mu.Unlock()
	return c.drop(conn)
}

func call[Out, In any](c *Client, method string, in In) (out Out, err error) {
	conn, err := c.connect()
	if err == nil {
		err = conn.Call("Node."+method, in, &out)
	}
	if refusal, answered := errors.AsType[rpc.ServerError](err); err == nil || answered && string(refusal) != api.ErrClosed.Error() {
		return out, err
	}
	if conn == nil { // there is no socket, or no one behind it
		return out, api.ErrClosed
	}
	return out, errors.Join(fmt.Errorf("%w (%w)", api.ErrClosed, err), c.drop(conn))
}

// Status implements Observer.
func (c *Client) Status(scope string) (api.Status, error) {
	return call[api.Status](c, "Status", scope)
}

// Events implements Observer.
func (c *Client) Events(q api.EventQuery) (api.Batch, error) {
	return call[api.Batch](c, "Events", q)
}

// History implements Observer.
func (c *Client) History(slot string) (api.History, error) {
	return call[api.History](c, "History", slot)
}

// Content implements Observer.
func (c *Client) Content(s api.Source) ([]byte, error) { return call[[]byte](c, "Content", s) }

// Config implements Observer.
func (c *Client) Config() (config.Config, error) { return call[config.Config](c, "Config", true) }

// Snapshot implements Operator.
func (c *Client) Snapshot(req api.SnapshotRequest) (api.Outcome, error) {
	return call[api.Outcome](c, "Snapshot", req)
}

// Resync implements Operator.
func (c *Client) Resync(scope string) (api.Outcome, error) {
	return call[api.Outcome](c, "Resync", scope)
}

// Restore implements Operator.
func (c *Client) Restore(req api.RestoreRequest) (api.Restored, error) {
	return call[api.Restored](c, "Restore", req)
}

// Resolve implements Operator.
func (c *Client) Resolve(req api.ResolveRequest) (api.Outcome, error) {
	return call[api.Outcome](c, "Resolve", req)
}

// Configure implements Operator.
func (c *Client) Configure(changes []config.Setting) (config.Config, error) {
	return call[config.Config](c, "Configure", changes)
}

// Write implements Operator.
func (c *Client) Write(req api.WriteRequest) (int, error) { return call[int](c, "Write", req) }

// Label implements Operator.
func (c *Client) Label(req api.LabelRequest) (api.Version, error) {
	return call[api.Version](c, "Label", req)
}

// Verify implements Observer.
func (c *Client) Verify(req api.VerifyRequest) (api.Verified, error) {
	return call[api.Verified](c, "Verify", req)
}

// AskPeers implements Operator.
func (c *Client) AskPeers(silence time.Duration) ([]api.Answer, error) {
	return call[[]api.Answer](c, "AskPeers", silence)
}

// Flush implements Operator.
func (c *Client) Flush(limit time.Duration) (api.Outcome, error) {
	return call[api.Outcome](c, "Flush", limit)
}

// Send implements Operator.
func (c *Client) Send(req api.SendRequest) (api.Sent, error) {
	return call[api.Sent](c, "Send", req)
}

// Damage implements Keeper.
func (c *Client) Damage() (string, error) { return call[string](c, "Damage", true) }

// Repair implements Keeper.
func (c *Client) Repair() (history.Report, error) {
	return call[history.Report](c, "Repair", true)
}

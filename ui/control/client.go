package control

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"savescope/engine/api"
)

const (
	olderNodeProbes = 2
	probePause      = 10 * time.Millisecond // for a process that is ending to close its socket
	probeTimeout    = time.Second
)

// Client is a node in another process. While that is not running, calls fail with api.ErrClosed; they work again once
// it is. It is safe for concurrent use.
//
// It keeps its own connections, because an http.Transport would replace a broken one in silence. After a restart of
// the node one call must fail, which is how a Cursor learns that events are numbered afresh.
type Client struct {
	state string

	mu   sync.Mutex
	open map[*connection]bool // true while a call is using it
}

// NewClient returns a Client of the node with this state directory, whether or not that is running.
func NewClient(state string) *Client { return &Client{state: state, open: map[*connection]bool{}} }

// Running reports whether a node, of any release, is listening.
func (c *Client) Running() bool {
	conn, err := dial(context.Background(), c.state) // a local socket connects or refuses at once
	return err == nil && conn.Close() == nil
}

// Do implements Node.
func (c *Client) Do(ctx context.Context, call *Call) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	request, err := encodeRequest(call)
	if err != nil {
		return err
	}
	conn, err := c.acquire(ctx)
	if err != nil {
		return c.whyNoAnswer(ctx, api.ErrClosed) // there is no socket, or no one behind it
	}
	answer, err := conn.exchange(ctx, request)
	closeErr := c.release(conn, err == nil && answer.reusable)
	if err != nil {
		return errors.Join(c.whyNoAnswer(ctx, fmt.Errorf("%w (%w)", api.ErrClosed, err)), closeErr)
	}
	err = answer.decode(call)
	if errors.Is(err, api.ErrClosed) {
		closeErr = errors.Join(closeErr, c.closeIdle())
	}
	return errors.Join(err, closeErr)
}

// whyNoAnswer returns the error for a call that got no answer, which is the one given if the node has stopped.
func (c *Client) whyNoAnswer(ctx context.Context, stopped error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if c.isOlderNode(ctx) {
		return ErrOlderNode
	}
	return errors.Join(stopped, c.closeIdle())
}

// isOlderNode recognizes a node that speaks gob: it accepts one connection after another, and hangs up on HTTP.
// A node that has stopped accepts none, and one that has started again answers.
func (c *Client) isOlderNode(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	for range olderNodeProbes {
		if !c.hangsUp(ctx) {
			return false
		}
		time.Sleep(probePause)
	}
	return c.Running()
}

func (c *Client) hangsUp(ctx context.Context) bool {
	conn, err := dial(ctx, c.state)
	if err != nil {
		return false
	}
	// Gob reads the P of POST as a length of 80 bytes. With its headers the request is longer, so gob does not wait.
	_, err = conn.exchange(ctx, newRequest("", "", jsonType, nil))
	return conn.Close() == nil && err != nil && ctx.Err() == nil
}

// acquire returns a connection that no other call is using.
func (c *Client) acquire(ctx context.Context) (*connection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conn, busy := range c.open {
		if !busy {
			c.open[conn] = true
			return conn, nil
		}
	}
	conn, err := dial(ctx, c.state)
	if err != nil {
		return nil, err
	}
	c.open[conn] = true
	return conn, nil
}

// release keeps a connection for the next call, or closes it.
func (c *Client) release(conn *connection, reusable bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !c.open[conn]: // Close has closed it
		return nil
	case reusable:
		c.open[conn] = false
		return nil
	}
	delete(c.open, conn)
	return conn.Close()
}

// closeIdle closes the connections that no call is using, so that the next call looks for the node afresh.
func (c *Client) closeIdle() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conn, busy := range c.open {
		if !busy {
			delete(c.open, conn)
			err = errors.Join(err, conn.Close())
		}
	}
	return err
}

// Close implements Node. Calls that are waiting fail with api.ErrClosed.
func (c *Client) Close() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conn := range c.open {
		err = errors.Join(err, conn.Close())
	}
	clear(c.open)
	return err
}

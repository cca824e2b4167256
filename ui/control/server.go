package control

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/history"
)

const (
	maxSocketPath = 100 // systems allow about 104 bytes
	lastAnswers   = 250 * time.Millisecond
)

// Server is a Node that other processes can reach.
type Server struct {
	Node
	listener net.Listener
	litter   []string // removed on Close
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

// Serve answers for a node until Close. The caller must be the state directory's only node.
func Serve(node Keeper, state string) (*Server, error) {
	s := &Server{Node: node, litter: []string{filepath.Join(state, addressFile)}}
	calls := rpc.NewServer()
	err := calls.RegisterName("Node", service{node})
	if err == nil {
		err = s.listen(state)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the control socket: %w", err), s.tidy())
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.running.Go(func() { s.accept(calls) })
	return s, nil
}

func (s *Server) listen(state string) (err error) {
	socket := filepath.Join(state, "control.sock")
	if len(socket) > maxSocketPath {
		dir, err := os.MkdirTemp("", "savescope-")
		if err != nil {
			return err
		}
		socket, s.litter = filepath.Join(dir, "control.sock"), append(s.litter, dir)
	}
	if err := os.RemoveAll(socket); err != nil { // a node that was killed leaves it
		return err
	}
	if s.listener, err = net.Listen("unix", socket); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(state, addressFile), []byte(socket), 0o600)
}

func (s *Server) accept(calls *rpc.Server) {
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // out of descriptors, for now
			time.Sleep(time.Second)
			continue
		}
		s.running.Go(func() {
			// The deadline ends ServeConn, but lets the answers that are ready leave first.
			defer context.AfterFunc(s.ctx, func() { _ = conn.SetDeadline(time.Now().Add(lastAnswers)) })() // fails only once closed
			calls.ServeConn(conn)
		})
	}
}

func (s *Server) tidy() (err error) {
	if s.listener != nil {
		err = s.listener.Close()
	}
	for _, path := range s.litter {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

// Close stops the node too. The socket goes first, while no other node can have taken its place.
func (s *Server) Close() error {
	err := errors.Join(s.tidy(), s.Node.Close())
	s.cancel()
	s.running.Wait()
	return err
}

// service gives the Node's methods the shape that package rpc needs.
type service struct{ node Keeper }

func (s service) Status(scope string, out *api.Status) (err error) {
	*out, err = s.node.Status(scope)
	return err
}

func (s service) Events(q api.EventQuery, out *api.Batch) (err error) {
	*out, err = s.node.Events(q)
	return err
}

func (s service) History(slot string, out *api.History) (err error) {
	*out, err = s.node.History(slot)
	return err
}

func (s service) Content(source api.Source, out *[]byte) (err error) {
	*out, err = s.node.Content(source)
	return err
}

func (s service) Config(_ bool, out *config.Config) (err error) {
	*out, err = s.node.Config()
	return err
}

func (s service) Snapshot(req api.SnapshotRequest, out *api.Outcome) (err error) {
	*out, err = s.node.Snapshot(req)
	return err
}

func (s service) Resync(scope string, out *api.Outcome) (err error) {
	*out, err = s.node.Resync(scope)
	return err
}

func (s service) Restore(req api.RestoreRequest, out *api.Restored) (err error) {
	*out, err = s.node.Restore(req)
	return err
}

func (s service) Resolve(req api.ResolveRequest, out *api.Outcome) (err error) {
	*out, err = s.node.Resolve(req)
	return err
}

func (s service) Configure(changes []config.Setting, out *config.Config) (err error) {
	*out, err = s.node.Configure(changes)
	return err
}

func (s service) Write(req api.WriteRequest, out *int) (err error) {
	*out, err = s.node.Write(req)
	return err
}

func (s service) Label(req api.LabelRequest, out *api.Version) (err error) {
	*out, err = s.node.Label(req)
	return err
}

func (s service) Verify(req api.VerifyRequest, out *api.Verified) (err error) {
	*out, err = s.node.Verify(req)
	return err
}

func (s service) AskPeers(silence time.Duration, out *[]api.Answer) (err error) {
	*out, err = s.node.AskPeers(silence)
	return err
}

func (s service) Flush(limit time.Duration, out *api.Outcome) (err error) {
	*out, err = s.node.Flush(limit)
	return err
}

func (s service) Send(req api.SendRequest, out *api.Sent) (err error) {
	*out, err = s.node.Send(req)
	return err
}

func (s service) Damage(_ bool, out *string) (err error) {
	*out, err = s.node.Damage()
	return err
}

func (s service) Repair(_ bool, out *history.Report) (err error) {
	*out, err = s.node.Repair()
	return err
}

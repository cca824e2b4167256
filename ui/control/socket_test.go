package control

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/rpc"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"savescope/engine/api"
)

// olderService stands for the node of a release that speaks gob.
type olderService struct{}

func (olderService) Damage(bool, *string) error { return nil }

func serveOlderNode(t *testing.T) (state string) {
	state = t.TempDir()
	socket := &Server{}
	check(t, socket.listen(state))
	server := rpc.NewServer()
	check(t, server.RegisterName("Node", olderService{}))
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := socket.listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { server.ServeConn(conn) })
		}
	})
	t.Cleanup(func() {
		check(t, socket.removeSocket())
		running.Wait()
	})
	return state
}

func TestAnOlderNodeIsRunningAndMustBeRestarted(t *testing.T) {
	client := NewClient(serveOlderNode(t))
	if !client.Running() {
		t.Error("it is taken for a node that is not running")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for name, op := range table {
		if err := client.Do(ctx, op.emptyCall()); !errors.Is(err, ErrOlderNode) || errors.Is(err, api.ErrClosed) {
			t.Errorf("%s gives %v", name, err)
		}
	}
	if _, err := Write.Call(ctx, client, api.WriteRequest{Data: make([]byte, 8<<20)}); !errors.Is(err, ErrOlderNode) {
		t.Errorf("a large write gives %v", err)
	}
}

func TestAnUnknownOperationIsNamed(t *testing.T) {
	client := serve(t, nodeFunc(func(context.Context, *Call) error { return nil }))
	later := *Write
	later.name = "teleport"
	for _, size := range []int{0, 8 << 20} {
		_, err := later.Call(t.Context(), client, api.WriteRequest{Data: make([]byte, size)})
		if !errors.Is(err, ErrUnknownOperation) || !strings.Contains(err.Error(), `"teleport"`) {
			t.Errorf("with %d bytes, got %v", size, err)
		}
	}
	_, err := Damage.Call(t.Context(), client, None{})
	check(t, err)
}

func TestAWaitEndsWithItsContextOrItsClient(t *testing.T) {
	started, ended := make(chan struct{}), make(chan struct{})
	client := serve(t, nodeFunc(func(ctx context.Context, _ *Call) error {
		started <- struct{}{}
		<-ctx.Done()
		ended <- struct{}{}
		return ctx.Err()
	}))
	endWait := func(ctx context.Context, end func(), want error) {
		result := make(chan error)
		go func() {
			_, err := Events.Call(ctx, client, api.EventQuery{})
			result <- err
		}()
		<-started
		end()
		<-ended
		if err := <-result; !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	endWait(ctx, cancel, context.Canceled)
	endWait(t.Context(), func() { check(t, client.Close()) }, api.ErrClosed)
}

func TestOneCallFailsAfterARestart(t *testing.T) {
	state := filepath.Join(t.TempDir(), strings.Repeat("long", 30)) // too long for a socket
	check(t, os.Mkdir(state, 0o700))
	node := nodeFunc(func(context.Context, *Call) error { return nil })
	client := NewClient(state)
	for run := range 3 {
		server, err := Serve(node, state)
		check(t, err)
		if run > 0 {
			if _, err := Damage.Call(t.Context(), client, None{}); !errors.Is(err, api.ErrClosed) {
				t.Errorf("the first call after a restart gives %v", err)
			}
		}
		_, err = Damage.Call(t.Context(), client, None{})
		check(t, errors.Join(err, server.Close()))
	}
	check(t, client.Close())
}

// closingNode answers a call only once it is being closed.
type closingNode struct{ called, closed chan struct{} }

func (n closingNode) Do(_ context.Context, call *Call) error {
	close(n.called)
	<-n.closed
	*call.reply.(*string) = "last words"
	return nil
}

func (n closingNode) Close() error {
	close(n.closed)
	return nil
}

func TestTheLastAnswersLeaveAtClose(t *testing.T) {
	state := t.TempDir()
	node := closingNode{make(chan struct{}), make(chan struct{})}
	server, err := Serve(node, state)
	check(t, err)
	closed := make(chan error)
	go func() {
		<-node.called
		closed <- server.Close()
	}()
	client := NewClient(state)
	reply, err := Damage.Call(t.Context(), client, None{})
	check(t, errors.Join(err, client.Close(), <-closed))
	if reply != "last words" {
		t.Errorf("got %q", reply)
	}
}

func TestFileContentIsCopiedOnlyOnceEachWay(t *testing.T) {
	const size = 32 << 20
	var stored []byte
	client := serve(t, nodeFunc(func(_ context.Context, call *Call) error {
		if request, _, ok := Write.Match(call); ok {
			stored = request.Data
		}
		if _, reply, ok := Content.Match(call); ok {
			*reply = stored
		}
		return nil
	}))
	request := api.WriteRequest{Data: make([]byte, size)}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Write.Call(t.Context(), client, request)
	check(t, err)
	content, err := Content.Call(t.Context(), client, api.Source{})
	check(t, err)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; len(content) != size || allocated > 2*size+size/8 {
		t.Errorf("%d bytes came back, and %d were allocated", len(content), allocated)
	}
}

func TestAnOrdinaryHTTPClientIsAnswered(t *testing.T) {
	state := serve(t, nodeFunc(func(context.Context, *Call) error { return nil })).state
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, state) },
	}
	defer transport.CloseIdleConnections()
	for _, c := range []struct {
		method, path, body string
		status             int
		reply              string
	}{
		{"POST", "/status", ``, 200, `"slots":`},
		{"POST", "/events", `{"after":3,"wait":"1s"}`, 200, `"revision":0`},
		{"POST", "/configure", `{"changes":[{"key":"paused","value":"true"}]}`, 200, `"paused":`},
		{"POST", `/write?request={"slot":"a"}`, `content`, 200, `0`},
		{"POST", "/write", `{"slot":"a"}`, 400, `"bad_request"`},
		{"POST", `/restore?request={}`, `content`, 400, `"bad_request"`},
		{"POST", "/restore", `{"dry_rum":true}`, 400, `dry_rum`},
		{"POST", "/status", `{`, 400, `"bad_request"`},
		{"GET", "/snapshot", ``, 400, `must be POST`},
		{"POST", "/", ``, 404, `"unknown_operation"`},
	} {
		body := strings.NewReader(c.body)
		request, err := http.NewRequestWithContext(t.Context(), c.method, "http://savescope"+c.path, body)
		check(t, err)
		response, err := transport.RoundTrip(request)
		check(t, err)
		reply, err := io.ReadAll(response.Body)
		check(t, errors.Join(err, response.Body.Close()))
		if response.StatusCode != c.status || !strings.Contains(string(reply), c.reply) {
			t.Errorf("%s %s %s gives %d %s", c.method, c.path, c.body, response.StatusCode, reply)
		}
	}
}

func TestAnOlderCommandIsDisconnectedAtOnce(t *testing.T) {
	state := t.TempDir()
	server, err := Serve(NewClient(t.TempDir()), state)
	check(t, err)
	defer func() { check(t, server.Close()) }()
	conn, err := dial(t.Context(), state)
	check(t, err)
	check(t, conn.SetDeadline(time.Now().Add(headerTimeout/2)))
	older := rpc.NewClient(conn)
	err = older.Call("Node.Damage", false, new(string))
	if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the call gives %v", err)
	}
	check(t, older.Close())
}

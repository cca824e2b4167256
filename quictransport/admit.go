package quictransport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/quic-go/quic-go"
)

const (
	joinALPN   = "savescope-join"
	maxJoins   = 16               // at once
	secretWait = 5 * time.Second  // for a joiner's one frame
	joinWait   = 20 * time.Second // for the whole of a join
)

// codeBusy closes a join that is past maxJoins. The joiner tries again.
const codeBusy quic.ApplicationErrorCode = 2

// Refusal is why an inviter turned a joiner down. Its number is the answer on the wire, where 0 admits.
type Refusal byte

// The refusals.
const (
	ErrUnknownInvite Refusal = iota + 1
	ErrExpiredInvite
	ErrSpentInvite
	ErrRevoked
	errInviterFailed
)

func (r Refusal) Error() string {
	switch r {
	case ErrUnknownInvite:
		return "the invite is unknown to the inviter, or was cancelled"
	case ErrExpiredInvite:
		return "the invite has expired"
	case ErrSpentInvite:
		return "the invite has already been used"
	case ErrRevoked:
		return "the joining node was revoked after the invite was made"
	case errInviterFailed:
		return "the inviter could not record the join, and its log says why"
	}
	return fmt.Sprintf("the inviter refused, for reason %d", byte(r))
}

// answerJoin runs a connection that can do nothing but present a secret.
func (r *run) answerJoin(conn *quic.Conn) {
	select {
	case r.joins <- struct{}{}:
		defer func() { <-r.joins }()
	default:
		closeConn(conn, codeBusy, "too many are joining at once")
		return
	}
	ctx, cancel := context.WithTimeout(r.ctx, joinWait)
	defer cancel()
	err := r.readJoin(ctx, conn)
	closeConn(conn, 0, "the join has ended")
	if err != nil {
		r.failed("", fmt.Errorf("refused a node at %s that asked to join: %w",
			conn.RemoteAddr().(*net.UDPAddr).IP, describeClose(err)))
	}
}

func (r *run) readJoin(ctx context.Context, conn *quic.Conn) error {
	id, err := presentedID(conn.ConnectionState().TLS)
	if err != nil {
		return err
	}
	timeout := time.AfterFunc(secretWait, func() { closeConn(conn, 0, "no secret came in time") })
	defer timeout.Stop()
	defer context.AfterFunc(ctx, func() { timeout.Reset(0) })()
	go func() { // Without this, a stranger could fill the connection's window with streams that no one reads.
		if _, err := conn.AcceptUniStream(ctx); err == nil {
			closeConn(conn, 0, "a join has only one stream")
		}
	}()
	stream, err := conn.AcceptStream(ctx)
	if err != nil {
		return err
	}
	frame, err := readFrame(stream, helloLimit)
	if err != nil {
		return err
	} else if len(frame) < len(Secret{}) {
		return errors.New("it sent no secret")
	}
	timeout.Stop()

	// Close does not wait for this goroutine, so Admit may wait for Close.
	decided := make(chan error, 1)
	go func() { decided <- r.Admit(id, Secret(frame)) }()
	var verdict error
	select {
	case verdict = <-decided:
	case <-ctx.Done():
		return ctx.Err()
	}
	answer, refused := errors.AsType[Refusal](verdict)
	if verdict != nil && !refused {
		answer = errInviterFailed
	}
	if err := writeFrame(stream, []byte{byte(answer)}); err != nil {
		return errors.Join(verdict, err)
	}
	select { // closing first could lose the answer
	case <-conn.Context().Done():
	case <-time.After(secretWait):
	case <-ctx.Done():
	}
	return verdict
}

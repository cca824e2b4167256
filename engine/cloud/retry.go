package cloud

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/minio/minio-go/v7"
)

// A read is tried this often. The wait doubles after each try, so the waits add up to between 3 and 4 seconds.
const (
	maxTries  = 6
	firstWait = 100 * time.Millisecond
)

// ErrKeepsFailing marks a failure that is usually temporary, but that lasted through every try.
var ErrKeepsFailing = fmt.Errorf("tried %d times", maxTries)

var (
	temporaryStatuses = []int{
		http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}
	temporaryCodes = []string{
		"SlowDown", "SlowDownRead", "InternalError", "RequestTimeout",
		"Throttling", "ThrottlingException", "RequestLimitExceeded", "RequestThrottled",
	}
)

// retryRead runs a request that changes nothing until it succeeds or fails for good, and explains its error.
//
// The retries of minio-go are turned off because they are not enough. They miss a body that is cut short, and most
// failures of the request for the bucket's location. They also repeat a request whose token has expired.
func (b *Bucket) retryRead(ctx context.Context, request func() error) error {
	wait := firstWait
	for tries := 1; ; tries++ {
		err := request()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return b.explain(ctx.Err())
		case !isTemporary(err):
			return b.explain(err)
		case tries == maxTries:
			return fmt.Errorf("%w (%w)", b.explain(err), ErrKeepsFailing)
		}
		if err := sleep(ctx, wait+rand.N(wait/4)); err != nil {
			return b.explain(err)
		}
		wait *= 2
	}
}

// isTemporary reports whether the same request could succeed in a moment. A server that cannot be reached at all, or
// that has not answered for a minute, is not asked again: a user who is offline should be told at once.
func isTemporary(err error) bool {
	if refusal, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return slices.Contains(temporaryStatuses, refusal.StatusCode) || slices.Contains(temporaryCodes, refusal.Code)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op == "read" || op.Op == "write" || errors.Is(op, syscall.ECONNRESET)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return closedEarly(failed)
	}
	return cutShort(err) || errors.Is(err, io.EOF)
}

// closedEarly reports whether the server closed the connection in place of an answer. Only the text says so:
// minio-go replaces an EOF with words that quote the URL, and net/http does not export its own error.
func closedEarly(failed *url.Error) bool {
	cause := failed.Err.Error()
	return strings.Contains(cause, failed.URL) || strings.Contains(cause, "server closed idle connection")
}

// cutShort reports whether an answer began, and stopped before its end.
func cutShort(err error) bool {
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return strings.HasPrefix(syntax.Msg, "unexpected EOF")
	}
	return errors.Is(err, io.ErrUnexpectedEOF)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

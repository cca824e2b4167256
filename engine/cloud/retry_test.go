package cloud

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"savescope/engine/internal/testkit"
)

func sendHalf(w http.ResponseWriter, body []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	send(w, body[:len(body)/2])
	w.(http.Flusher).Flush()
}

var passingFaults = map[string]fault{
	"503":                 refuse(http.StatusServiceUnavailable, ""),
	"500":                 refuse(http.StatusInternalServerError, "InternalError"),
	"429":                 refuse(http.StatusTooManyRequests, ""),
	"SlowDown":            refuse(http.StatusServiceUnavailable, "SlowDown"),
	"RequestTimeout":      refuse(http.StatusBadRequest, "RequestTimeout"),
	"a closed connection": func(http.ResponseWriter, []byte) { panic(http.ErrAbortHandler) },
	"a body cut short":    sendHalf,
	"half a body that claims to be whole": func(w http.ResponseWriter, body []byte) {
		send(w, body[:len(body)/2])
	},
}

// twoOfThree lets only every third request of each kind through.
func twoOfThree(f fault) func(string, int) fault {
	return func(_ string, nth int) fault {
		if nth%3 == 0 {
			return nil
		}
		return f
	}
}

// readsBack lists a bucket of two pages, and downloads from it.
func readsBack(t *testing.T, s *server, b *Bucket) {
	t.Helper()
	for i := range fullPage + 1 {
		s.store("a.sav", i)
	}
	l, err := b.List(t.Context(), "")
	if err != nil || len(l.Objects) != fullPage+1 {
		t.Fatalf("%d uploads are listed (%v)", len(l.Objects), err)
	}
	got, err := b.Get(t.Context(), l.Objects[fullPage])
	if err != nil || !bytes.Equal(got, file) {
		t.Fatalf("the download is %q (%v)", got, err)
	}
}

func TestEveryReadOutlastsAFaultThatPasses(t *testing.T) {
	for name, f := range passingFaults {
		t.Run(name, func(t *testing.T) {
			withServer(t, func(t *testing.T, s *server, b *Bucket) {
				s.fail(twoOfThree(f))
				readsBack(t, s, b)
				if s.count(locating) != 3 || s.count(listing) != 6 || s.count(downloading) != 3 {
					t.Errorf("the requests are %v; want three for each that was needed", s.requests)
				}
			})
		})
	}
}

// A pipe cannot be reset, so this test uses a socket and real time.
func TestEveryReadOutlastsAResetConnection(t *testing.T) {
	setKeys(t, "id", secret)
	reset := func(w http.ResponseWriter) {
		conn, _, err := w.(http.Hijacker).Hijack()
		testkit.Must(t, err)
		testkit.Must(t, errors.Join(conn.(*net.TCPConn).SetLinger(0), conn.Close()))
	}
	s := newServer(t)
	s.fail(func(_ string, nth int) fault {
		return map[int]fault{
			1: func(w http.ResponseWriter, _ []byte) { reset(w) },
			2: func(w http.ResponseWriter, body []byte) {
				sendHalf(w, body)
				reset(w)
			},
		}[nth]
	})
	b, err := Open(Config{Endpoint: "http://" + serve(t, (*httptest.Server).Start, s.ServeHTTP), Bucket: "saves"})
	testkit.Must(t, err)
	defer b.Close()
	readsBack(t, s, b)
}

func TestAFaultThatLastsEndsTheTries(t *testing.T) {
	for want, f := range map[string]fault{"HTTP 503": passingFaults["SlowDown"], "broke off": sendHalf} {
		withServer(t, func(t *testing.T, s *server, b *Bucket) {
			o := s.store("a.sav", 1)
			for _, kind := range []string{locating, listing, downloading} {
				s.fail(always(kind, f))
				start := time.Now()
				_, err := b.List(t.Context(), "")
				if err == nil {
					_, err = b.Get(t.Context(), o)
				}
				fails(t, err, want)
				if !errors.Is(err, ErrKeepsFailing) || time.Since(start) > 6*time.Second {
					t.Errorf("%s gave %v after %s", kind, err, time.Since(start))
				}
			}
			if got := s.count(downloading); got != maxTries {
				t.Errorf("the download was tried %d times", got)
			}
		})
	}
}

func TestARefusalIsNotTriedAgain(t *testing.T) {
	for want, f := range map[string]fault{
		"refuses the credentials (SignatureDoesNotMatch)": refuse(http.StatusForbidden, "SignatureDoesNotMatch"),
		"refuses the credentials (ExpiredToken)":          refuse(http.StatusBadRequest, "ExpiredToken"),
		"there is no bucket saves":                        refuse(http.StatusNotFound, "NoSuchBucket"),
	} {
		for _, kind := range []string{locating, listing, downloading} {
			withServer(t, func(t *testing.T, s *server, b *Bucket) {
				s.fail(always(kind, f))
				_, err := b.List(t.Context(), "")
				if err == nil {
					_, err = b.Get(t.Context(), s.store("a.sav", 1))
				}
				fails(t, err, want)
				if got := s.count(kind); got != 1 {
					t.Errorf("%s was tried %d times", kind, got)
				}
			})
		}
	}
}

func TestAListingThatStallsEndsWithItsContext(t *testing.T) {
	withServer(t, func(t *testing.T, s *server, b *Bucket) {
		s.fail(always(listing, func(http.ResponseWriter, []byte) { <-t.Context().Done() }))
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		start := time.Now()
		_, err := b.List(ctx, "")
		if !errors.Is(err, context.Canceled) || time.Since(start) > 2*time.Second {
			t.Errorf("the listing gave %v after %s", err, time.Since(start))
		}
	})
}

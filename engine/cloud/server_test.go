package cloud

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

// The kinds of request.
const (
	locating    = "location"
	listing     = "list"
	downloading = "get"
	uploading   = "put"
)

// fault answers in the server's place. It is given the body that the server would have sent.
type fault func(w http.ResponseWriter, body []byte)

// server is a small S3 server. It is reached over pipes, so that a test's time need not be real.
type server struct {
	t     *testing.T
	pipes chan net.Conn

	mu       sync.Mutex
	objects  map[string][]byte
	sorted   []string // The keys, or nil after a change.
	requests map[string]int
	faults   func(kind string, nth int) fault
}

func newServer(t *testing.T) *server {
	return &server{t: t, pipes: make(chan net.Conn), objects: map[string][]byte{}, requests: map[string]int{}}
}

// withServer runs a test in a synctest bubble, with a bucket that has to ask for its region.
func withServer(t *testing.T, test func(t *testing.T, s *server, b *Bucket)) {
	setKeys(t, "id", secret)
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		web := &http.Server{Handler: s, ErrorLog: log.New(io.Discard, "", 0)}
		served := make(chan error)
		go func() { served <- web.Serve(s) }()
		b, err := Open(Config{Endpoint: "http://127.0.0.1:1", Bucket: "saves"})
		testkit.Must(t, err)
		b.transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
			ours, theirs := net.Pipe()
			s.pipes <- theirs
			return ours, nil
		}
		defer func() {
			synctest.Wait()
			b.Close()
			testkit.Must(t, web.Close())
			if err := <-served; !errors.Is(err, http.ErrServerClosed) {
				t.Error(err)
			}
		}()
		test(t, s, b)
	})
}

func (s *server) Accept() (net.Conn, error) {
	conn, open := <-s.pipes
	if !open {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (s *server) Close() error {
	close(s.pipes)
	return nil
}

func (s *server) Addr() net.Addr { return &net.TCPAddr{} }

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sent, err := io.ReadAll(r.Body)
	if err != nil { // The client has given up.
		return
	}
	body, failure := s.answer(r, sent)
	w.Header().Set("ETag", `"1"`)
	w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
	if failure != nil {
		failure(w, body)
	} else {
		send(w, body)
	}
}

func send(w http.ResponseWriter, body []byte) {
	if _, err := w.Write(body); err != nil {
		panic(http.ErrAbortHandler)
	}
}

func (s *server) answer(r *http.Request, sent []byte) ([]byte, fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := strings.TrimPrefix(r.URL.Path, "/saves/")
	kind := downloading
	body := s.objects[key]
	switch {
	case r.Method == http.MethodPut:
		kind, body = uploading, nil
	case r.URL.Query().Has("location"):
		kind, body = locating, []byte("<LocationConstraint>eu-west-1</LocationConstraint>")
	case key == "":
		kind, body = listing, s.page(r)
	}
	s.requests[kind]++
	var failure fault
	if s.faults != nil {
		failure = s.faults(kind, s.requests[kind])
	}
	if kind == uploading && failure == nil {
		s.objects[key] = sent
		s.sorted = nil
	}
	return body, failure
}

// page lists folder by folder, as SeaweedFS does. That is not the order of S3, where "a.sav/" comes before "a/".
func (s *server) page(r *http.Request) []byte {
	if s.sorted == nil {
		s.sorted = slices.SortedFunc(maps.Keys(s.objects), func(a, b string) int {
			return strings.Compare(strings.ReplaceAll(a, "/", "\x00"), strings.ReplaceAll(b, "/", "\x00"))
		})
	}
	type content struct {
		Key  string
		Size int
	}
	var result struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		Contents              []content
		IsTruncated           bool
		NextContinuationToken string
	}
	query := r.URL.Query()
	prefix := query.Get("prefix")
	size, sizeErr := strconv.Atoi(query.Get("max-keys"))
	from, fromErr := strconv.Atoi("0" + query.Get("continuation-token"))
	for i := from; i < len(s.sorted) && !result.IsTruncated; i++ {
		key := s.sorted[i]
		switch {
		case !strings.HasPrefix(key, prefix):
		case len(result.Contents) == size:
			result.IsTruncated = true
			result.NextContinuationToken = strconv.Itoa(i)
		default:
			result.Contents = append(result.Contents, content{key, len(s.objects[key])})
		}
	}
	body, err := xml.Marshal(result)
	if err = errors.Join(err, sizeErr, fromErr); err != nil {
		s.t.Error(err)
	}
	return body
}

// store puts a slot's version of that number in the bucket, and returns it as List would.
func (s *server) store(slot string, number int) Object {
	o := object(slot)
	o.Time = o.Time.Add(time.Duration(number) * time.Second)
	return s.storeAs(o, file)
}

func (s *server) storeAs(o Object, content []byte) Object {
	o.SHA256 = envelope.Sum(content)
	o.Size = int64(len(content))
	var err error
	o.Key, err = o.key("")
	testkit.Must(s.t, err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[o.Key] = content
	s.sorted = nil
	return o
}

// expire removes objects, as a lifecycle rule does.
func (s *server) expire(objects ...Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range objects {
		delete(s.objects, o.Key)
	}
	s.sorted = nil
}

func (s *server) fail(faults func(kind string, nth int) fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

// always fails every request of one kind.
func always(failing string, f fault) func(string, int) fault {
	return func(kind string, _ int) fault {
		if kind == failing {
			return f
		}
		return nil
	}
}

func (s *server) count(kind string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[kind]
}

func refuse(status int, code string) fault {
	return func(w http.ResponseWriter, _ []byte) {
		w.WriteHeader(status)
		if code != "" {
			send(w, []byte("<Error><Code>"+code+"</Code></Error>"))
		}
	}
}

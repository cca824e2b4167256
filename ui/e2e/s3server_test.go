//go:build unix

package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"savescope/engine/cloud"
)

const (
	s3Bucket = "saves"
	s3ID     = "tester"
	s3Secret = "a-secret-of-this-test"
	s3Writer = "writer" // These credentials may upload, but not list.

	s3Identities = `{"identities":[
		{"name":"tester","actions":["Admin"],
			"credentials":[{"accessKey":"` + s3ID + `","secretKey":"` + s3Secret + `"}]},
		{"name":"writer","actions":["Write"],
			"credentials":[{"accessKey":"` + s3Writer + `","secretKey":"` + s3Secret + `"}]}]}`
)

// s3Server is SeaweedFS on loopback, with one bucket. It keeps its ports and its data over a restart.
type s3Server struct {
	w        *world
	args     []string
	endpoint string
	secure   string // the endpoint with TLS, whose certificate is cert.pem
	client   *minio.Client
}

// newS3 finds free ports for the server. It gives the credentials to the test, and so to every world made after it.
func newS3(t *testing.T) *s3Server {
	needs(t, "weed")
	t.Setenv("AWS_ACCESS_KEY_ID", s3ID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", s3Secret)
	t.Setenv("AWS_SESSION_TOKEN", "")
	dir, err := os.MkdirTemp("", "weed") //nolint:usetesting // the test's own path may be too long for a socket
	must(t, err)
	s := &s3Server{w: worldAt(dir)}
	t.Cleanup(func() {
		if s.w.running["weed"] != nil {
			must(t, s.w.kill("weed"))
		}
		must(t, os.RemoveAll(dir))
	})
	must(t, save(s.w.path("s3.json"), s3Identities))
	s.certify(t)
	s.args = []string{
		"-logtostderr", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir=" + dir,
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
		"-master.raftHashicorp", "-master.electionTimeout=1s", "-master.volumeSizeLimitMB=64", "-volume.max=32",
		"-volume.minFreeSpace=1MiB", "-volume.preStopSeconds=0", "-s3.cert.file=cert.pem", "-s3.key.file=key.pem",
	}
	for _, flag := range strings.Fields("master.port master.port.grpc volume.port volume.port.grpc filer.port " +
		"filer.port.grpc s3.port.grpc s3.port.https s3.port") {
		probe, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		must(t, err)
		defer func() { must(t, probe.Close()) }()
		port := probe.Addr().(*net.TCPAddr).Port
		s.args, s.endpoint = append(s.args, fmt.Sprintf("-%s=%d", flag, port)), "http://"+probe.Addr().String()
		if flag == "s3.port.https" {
			s.secure = probe.Addr().String()
		}
		if service, grpc := strings.CutSuffix(flag, ".port.grpc"); grpc { // which also has a socket that no flag moves
			t.Cleanup(func() { must(t, os.RemoveAll(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", service, port))) })
		}
	}
	s.client, err = minio.New(strings.TrimPrefix(s.endpoint, "http://"), &minio.Options{
		Creds: credentials.NewStaticV4(s3ID, s3Secret, ""), Region: "us-east-1", MaxRetries: 1,
	})
	must(t, err)
	return s
}

// certify borrows the certificate for 127.0.0.1 that Go's test servers use.
func (s *s3Server) certify(t *testing.T) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, errors.Join(err,
		save(s.w.path("key.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))),
		save(s.w.path("cert.pem"),
			string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))))
}

// start returns once the server stores objects.
func (s *s3Server) start(t *testing.T) {
	log, err := os.Create(s.w.path("weed.log"))
	must(t, err)
	cmd := exec.Command("weed", s.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.w.dir, log, log
	must(t, errors.Join(cmd.Start(), log.Close()))
	s.w.running["weed"] = cmd
	if err := eventually(func() error {
		made := s.client.MakeBucket(t.Context(), s3Bucket, minio.MakeBucketOptions{})
		// A new server takes a first object, and then stalls or fails for some seconds while it makes its volumes.
		for range 20 {
			if err := s.put(t, "ready", "yes"); err != nil {
				return errors.Join(made, err)
			}
		}
		return nil
	}); err != nil {
		said, readErr := os.ReadFile(s.w.path("weed.log"))
		t.Fatalf("%v\n%s", errors.Join(err, readErr), said)
	}
}

// put writes an object as anyone else with the credentials could.
func (s *s3Server) put(t *testing.T, key, content string) error {
	_, err := s.client.PutObject(t.Context(), s3Bucket, key, strings.NewReader(content), int64(len(content)),
		minio.PutObjectOptions{})
	return err
}

// behind returns the endpoint of a proxy that alters each request on its way to the server.
func (s *s3Server) behind(t *testing.T, alter func(*http.Request)) string {
	return s.through(t, func(_ http.ResponseWriter, r *http.Request) bool {
		alter(r)
		return true
	})
}

// through returns the endpoint of a proxy that passes a request on to the server if admit returns true.
func (s *s3Server) through(t *testing.T, admit func(http.ResponseWriter, *http.Request) bool) string {
	target, err := url.Parse(s.endpoint)
	must(t, err)
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host // which is signed
	}}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		if admit(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// expire removes objects, as a lifecycle rule does.
func (s *s3Server) expire(t *testing.T, objects ...cloud.Object) {
	for _, o := range objects {
		must(t, s.client.RemoveObject(t.Context(), s3Bucket, o.Key, minio.RemoveObjectOptions{}))
	}
}

// configureCloud gives a folder of a world the settings for a prefix of the bucket.
func configureCloud(t *testing.T, w *world, dir, endpoint, prefix string) {
	must(t, os.MkdirAll(w.path(dir), 0o777))
	for _, setting := range [][2]string{
		{"cloud.endpoint", endpoint}, {"cloud.bucket", s3Bucket}, {"cloud.prefix", prefix},
	} {
		_, err := w.output("config", dir, setting[0], setting[1])
		must(t, err)
	}
}

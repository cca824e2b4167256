package cli

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"savescope/engine/cloud"
	"savescope/engine/config"
)

func TestCloudGetStopsOnceTheServerKeepsFailing(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close") // An idle socket would keep the test's time from passing.
		if strings.HasSuffix(r.URL.Path, "/gone") {
			w.WriteHeader(http.StatusNotFound)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	var objects []cloud.Object
	for _, name := range strings.Fields("a b gone c d e spared") {
		objects = append(objects, cloud.Object{Slot: name, Key: name})
	}
	synctest.Test(t, func(t *testing.T) {
		bucket, openErr := cloud.Open(cloud.Config{Endpoint: server.URL, Bucket: "saves", Region: "us-east-1"})
		log, createErr := os.Create(filepath.Join(t.TempDir(), "log"))
		if err := errors.Join(openErr, createErr); err != nil {
			t.Fatal(err)
		}
		f := &fetching{app: &app{log: &printer{file: log}}}
		f.shelf = shelf{bucket: bucket, config: config.Default()}
		_, err := f.each(t.Context(), objects, f.restore)
		if err == nil || !strings.Contains(err.Error(), "7 of 7 slots") {
			t.Errorf("the error is %v", err)
		}
		said, err := os.ReadFile(log.Name())
		if err = errors.Join(err, log.Close()); err != nil {
			t.Fatal(err)
		}
		if strings.Count(string(said), "tried 6 times") != 5 || !strings.HasSuffix(string(said), "are not tried\n") {
			t.Errorf("it should stop after c, d and e, and it said:\n%s", said)
		}
	})
}

package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
	"savescope/engine/slot"
)

// These tests need no S3 server. Those of package main use a real one.

const secret = "hunter2-hunter2"

var file = []byte(`{"level":1}`)

func object(name string) Object {
	return Object{
		Slot: name, Time: time.UnixMicro(1e15).UTC(), SHA256: envelope.Sum(file), NodeID: "abcd", Node: "deck",
	}
}

// setKeys leaves the test with these variables and an empty home, and returns the path of its credentials file.
func setKeys(t *testing.T, id, key string) string {
	path := filepath.Join(t.TempDir(), "credentials")
	for name, value := range map[string]string{
		"ACCESS_KEY_ID": id, "SECRET_ACCESS_KEY": key, "SESSION_TOKEN": "", "PROFILE": "",
		"SHARED_CREDENTIALS_FILE": path,
	} {
		t.Setenv("AWS_"+name, value)
	}
	return path
}

func serve(t *testing.T, start func(*httptest.Server), handler http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	start(server)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func open(t *testing.T, endpoint string) *Bucket {
	b, err := Open(Config{Endpoint: endpoint, Bucket: "saves", Region: "us-east-1"})
	testkit.Must(t, err)
	t.Cleanup(b.Close)
	return b
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
		t.Errorf("the error is %v; want one with %q and no secret", err, want)
	}
}

func TestAKeyGivesBackItsObject(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		o := object(rapid.StringOfN(rapid.RuneFrom([]rune("ab./%2F_\\ +\n#?é")), 1, 20, -1).Filter(func(s string) bool {
			return slot.CheckName(s) == nil
		}).Draw(t, "slot"))
		var err error
		o.Key, err = o.key("game/")
		if err != nil || strings.ContainsFunc(o.Key, isAmbiguous) {
			t.Fatalf("the key is %q (%v)", o.Key, err)
		}
		if back, err := parseKey("game/", o.Key); err != nil || back != o {
			t.Fatalf("%+v came back as %+v (%v)", o, back, err)
		}
	})
	if _, err := object(strings.Repeat("folder/", 140) + "a").key(""); !errors.Is(err, ErrKeyTooLong) {
		t.Errorf("a long name gives %v", err)
	}
}

func TestAKeyThatLeavesTheFolderIsRefused(t *testing.T) {
	key, err := object("a").key("")
	testkit.Must(t, err)
	for _, name := range []string{
		"game/..", "game/../a", "game/a/../../b", "game/a/../b", "game//etc/a", "game/%2E%2E/a", "game/..%2Fa",
		"game/%2Fetc", "other/a",
	} {
		if o, err := parseKey("game/", name+key[1:]); !errors.Is(err, errOutside) {
			t.Errorf("%s gives %+v, %v", name, o, err)
		}
	}
	for _, foreign := range []string{"game/notes.txt", "game/a/b_c_d_e", "game" + key[1:], "game/%zz" + key[1:]} {
		if o, err := parseKey("game/", foreign); !errors.Is(err, errForeign) {
			t.Errorf("%s gives %+v, %v", foreign, o, err)
		}
	}
}

func TestAWrongConfigIsRefusedWithoutBeingQuoted(t *testing.T) {
	for c, want := range map[Config]string{
		{Endpoint: "https://me:" + secret + "@s3.example.com"}: "no user or password",
		{Endpoint: "s3.example.com/" + secret}:                 "no bucket or path",
		{Endpoint: "s3.example.com?token=" + secret}:           "no bucket or path",
		{Endpoint: "ftp://s3.example.com"}:                     "such as s3.example.com",
		{Bucket: "s3://" + secret}:                             "name alone",
		{Prefix: "../" + secret}:                               "with no ..",
		{Region: "eu west " + secret}:                          "such as eu-west-1",
	} {
		fails(t, c.Check(), want)
	}
}

func TestCredentialsComeFromTheVariablesOrElseTheFile(t *testing.T) {
	var signed atomic.Value
	b := open(t, "http://"+serve(t, (*httptest.Server).Start, func(w http.ResponseWriter, r *http.Request) {
		signed.Store(r.Header.Get("Authorization") + " token=" + r.Header.Get("X-Amz-Security-Token"))
		w.Header().Set("ETag", `"1"`)
	}))
	put := func() error { return b.Put(t.Context(), object("a"), file) }
	signsWith := func(id, token string) {
		t.Helper()
		testkit.Must(t, put())
		if got := fmt.Sprint(signed.Load()); !strings.Contains(got, "Credential="+id+"/") ||
			!strings.HasSuffix(got, " token="+token) {
			t.Errorf("the request has %s; want the key %s and the token %q", got, id, token)
		}
	}
	path := setKeys(t, "", "")
	write := func(text string) { testkit.Must(t, os.WriteFile(path, []byte(text), 0o600)) }
	var asked atomic.Bool
	metadata := "http://" + serve(t, (*httptest.Server).Start,
		func(http.ResponseWriter, *http.Request) { asked.Store(true) })
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", metadata)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata)

	fails(t, put(), "there are no credentials")
	write("[default]\n" + secret + "\n")
	fails(t, put(), "correct that file")
	write("[default]\ncredential_process = echo " + secret + "\n")
	fails(t, put(), "credential_process are not used")
	if signed.Load() != nil || asked.Load() {
		t.Error("a request was made with no credentials")
	}
	write("\ufeff[default]\r\naws_access_key_id=first\r\naws_secret_access_key=s\r\n[qa]\r\naws_access_key_id = " +
		"second\r\naws_secret_access_key = s\r\naws_session_token = a/b=\r\n")
	signsWith("first", "")
	t.Setenv("AWS_PROFILE", "qa")
	signsWith("second", "a/b=")
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	fails(t, put(), "set both")
	t.Setenv("AWS_ACCESS_KEY_ID", "third")
	signsWith("third", "")
}

func TestTLSIsUsedUnlessTheEndpointSaysHTTP(t *testing.T) {
	setKeys(t, "id", secret)
	refuse := func(http.ResponseWriter, *http.Request) { t.Error("a request got through") }
	fails(t, open(t, serve(t, (*httptest.Server).Start, refuse)).Put(t.Context(), object("a"), file),
		"does not speak TLS")
	fails(t, open(t, serve(t, (*httptest.Server).StartTLS, refuse)).Put(t.Context(), object("a"), file),
		"is not trusted")
}

func TestAnAnswerThatIsNotS3sIsNoUpload(t *testing.T) {
	for want, f := range map[string]fault{
		"does not answer as an S3 server": func(w http.ResponseWriter, _ []byte) { w.Header().Del("ETag") },
		"as an S3 server does": func(w http.ResponseWriter, _ []byte) {
			send(w, []byte("<html><body>Log in</body></html>"))
		},
		"(it closed the connection)": func(http.ResponseWriter, []byte) { panic(http.ErrAbortHandler) },
		"HTTP 307": func(w http.ResponseWriter, _ []byte) {
			w.Header().Set("Location", "/saves/elsewhere")
			w.WriteHeader(http.StatusTemporaryRedirect)
		},
		"refuses the credentials": func(w http.ResponseWriter, _ []byte) {
			w.WriteHeader(http.StatusBadRequest)
			send(w, []byte("<Error><Code>InvalidToken</Code><Message>"+secret+"</Message></Error>"))
		},
	} {
		withServer(t, func(t *testing.T, s *server, b *Bucket) {
			s.fail(always(uploading, f))
			fails(t, b.Put(t.Context(), object("a"), file), want)
			s.fail(always(listing, f))
			_, err := b.List(t.Context(), "")
			fails(t, err, want)
			if s.count(uploading) != 1 || s.count(downloading) != 0 {
				t.Errorf("an upload was tried again, or a redirect was followed: %v", s.requests)
			}
		})
	}
}

func TestAQueueCatchesUpAndSetsDamageAside(t *testing.T) {
	withServer(t, func(t *testing.T, s *server, b *Bucket) {
		s.fail(always(uploading, refuse(http.StatusServiceUnavailable, "")))
		opts := QueueOptions{Dir: t.TempDir(), Saves: t.TempDir()}
		tried := make(chan error, 10)
		opts.OnUploaded = func(_ string, err error) { tried <- err }
		cut := testkit.Gzip(t, testkit.Save(50, 0))[:200]
		log := []byte("12:00:01 the game has started\n")
		files := map[string][]byte{"a.sav": file, "quest.log": file, "a.sav.bak": file, "game.log": log, "cut.sav": cut}
		for name, data := range files {
			testkit.Must(t, os.WriteFile(filepath.Join(opts.Saves, name), data, 0o600))
		}
		q, err := OpenQueue(b, opts)
		testkit.Must(t, err)
		fails(t, <-tried, "HTTP 503")
		if left := q.Close(done()); left != 2 {
			t.Fatalf("%d files are left, want the two sound saves", left)
		}

		waiting, err := filepath.Glob(filepath.Join(opts.Dir, "*"+waitingSuffix))
		testkit.Must(t, errors.Join(err, os.Truncate(waiting[0], 20)))
		s.fail(nil)
		playOnce(t, b, opts)
		testkit.Read(t, waiting[0]+".damaged")
		// The check finds that the damaged one never came, and takes it from the save folder.
		if got := uploads(t, b); len(got) != 2 || got[0].Slot != "a.sav" || got[1].Slot != "quest.log" {
			t.Fatalf("the bucket has %+v, want the two sound saves", got)
		}
	})
}

func done() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// The queue is as the first release left it, and the key is as that release would have made it.
func TestAFrozenQueueStillUploads(t *testing.T) {
	const key = "profile 1/slot1.sav/20261226T091857.246412Z_" +
		"16a5197c426cd95602315f8e3673a9738175687f7f09d44ede8144b2a9be21f3_jnexjimxhtojet5y_deck"
	setKeys(t, "id", secret)
	got := make(chan string, 2)
	b := open(t, "http://"+serve(t, (*httptest.Server).Start, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		testkit.Must(t, err)
		got <- r.URL.Path + " " + string(body)
		w.Header().Set("ETag", `"1"`)
	}))
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS("testdata/queue1")))
	q, err := OpenQueue(b, QueueOptions{Dir: dir, Name: "deck"})
	testkit.Must(t, err)
	testkit.Must(t, q.Upload(t.Context(), "profile 1/slot1.sav", file)) // which it remembers having queued
	if left := q.Close(t.Context()); left != 0 || len(got) != 1 {
		t.Fatalf("%d files are left, and %d were uploaded", left, len(got))
	}
	if upload := <-got; upload != "/saves/"+key+" "+string(file) {
		t.Errorf("the upload is %s", upload)
	}
	if o, err := parseKey("", key); err != nil || o.Slot != "profile 1/slot1.sav" || o.SHA256 != envelope.Sum(file) {
		t.Errorf("the key is read as %+v (%v)", o, err)
	}
}

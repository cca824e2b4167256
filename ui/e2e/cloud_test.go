//go:build unix

package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"savescope/engine/cloud"
	"savescope/engine/envelope"
	"savescope/engine/pipeline"
)

func TestCloud(t *testing.T) {
	s := newS3(t)
	s.start(t)
	t.Run("with the server up", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, *s3Server){
			"a new machine reads back every version": readsBack,
			"nodes that share a bucket keep apart":   sharesABucket,
			"a download is not the newest upload":    keepsADownloadsTime,
			"a listing has more than one page":       listsPages,
			"each fault has its own message":         explainsFaults,
			"a bad key or object is refused":         refusesBadObjects,
			"an expired save is uploaded again":      uploadsAnExpiredSaveAgain,
			"a check finds just what is missing":     findsWhatIsMissing,
			"credentials may only upload":            uploadsWithoutListing,
			"reading back outlasts a busy server":    outlastsABusyServer,
			"a set is read back whole":               readsASetBackWhole,
			"a set that lacks a file is passed over": passesOverASaveThatLacksAFile,
		} {
			t.Run(name, func(t *testing.T) { t.Parallel(); test(t, s) })
		}
	})
	t.Run("an outage and a restart lose no upload", func(t *testing.T) { outlastsAnOutage(t, s) })
}

func uploadsOf(t *testing.T, w *world, args ...string) (l cloud.Listing) {
	t.Helper()
	out, err := w.output(append([]string{"cloud", "list", "--json"}, args...)...)
	must(t, errors.Join(err, json.Unmarshal([]byte(out), &l)))
	return l
}

// holdsInOrder requires a listing to be of just these contents.
func holdsInOrder(t *testing.T, l cloud.Listing, contents ...string) {
	t.Helper()
	if !slices.EqualFunc(l.Objects, contents, func(o cloud.Object, content string) bool {
		return o.SHA256 == envelope.Sum([]byte(content)) && o.Size == int64(len(content))
	}) {
		t.Fatalf("the bucket has %+v; want %.60q", l.Objects, contents)
	}
}

// saveAndUpload returns once the bucket has the save, as the slot's version of that number.
func saveAndUpload(t *testing.T, w *world, slot, content string, version int) {
	t.Helper()
	must(t, errors.Join(save(w.path(slot), content),
		w.awaitStatus(slot, "slots.0.upload.version", fmt.Sprint(version))))
}

func failsWith(t *testing.T, w *world, want string, args ...string) {
	t.Helper()
	if _, err := w.output(args...); err == nil || matches(err.Error(), `exit status 1: [\s\S]*`+want) != nil ||
		strings.Contains(err.Error(), s3Secret) {
		t.Errorf("savescope %q gives %v; want %q, and no secret", args, err, want)
	}
}

func readsBack(t *testing.T, s *s3Server) {
	const slot = "my profile/slot 1+é%.sav"
	w, fresh := newWorld(t), newWorld(t)
	w.env = append(w.env, "SSL_CERT_FILE="+s.w.path("cert.pem"))
	configureCloud(t, w, "a", s.secure, "read/back")
	must(t, w.serve("a"))
	saveAndUpload(t, w, "a/"+slot, `{"hp":100}`, 1)
	saveAndUpload(t, w, "a/"+slot, `{"hp":37}`, 2)
	must(t, save(w.path("plain"), `{"hidden":"treasure"}`))
	w.env = append(w.env, "SAVESCOPE_PASSWORD=swordfish")
	_, err := w.output("pack", "plain", "-o", "packed", "--encrypt")
	sealed, readErr := os.ReadFile(w.path("packed"))
	must(t, errors.Join(err, readErr))
	saveAndUpload(t, w, "a/sealed.sav", string(sealed), 1)
	for _, args := range [][]string{
		{"config", "a"}, {"config", "a", "--json"}, {"events", "a"}, {"status", "a", "--json"},
	} {
		if out, err := w.output(args...); err != nil || strings.Contains(out, s3Secret) {
			t.Errorf("savescope %q fails or shows the secret: %v\n%s", args, err, out)
		}
	}

	configureCloud(t, fresh, "b", s.endpoint, "read/back")
	holdsInOrder(t, uploadsOf(t, fresh, "b"), `{"hp":100}`, `{"hp":37}`, string(sealed))
	first := "b/" + slot + "@" + envelope.Sum([]byte(`{"hp":100}`)).Short()
	holdsInOrder(t, uploadsOf(t, fresh, "b/"+slot+"@-1"), `{"hp":100}`)
	holdsInOrder(t, uploadsOf(t, fresh, "b/"+slot+"@now"), `{"hp":37}`)
	failsWith(t, fresh, "has no upload at @-2", "cloud", "get", "b/"+slot+"@-2")
	_, err = w.output("label", "a/"+slot+"@1", "full health")
	must(t, err)
	holdsInOrder(t, uploadsOf(t, w, "a/"+slot+"@full health"), `{"hp":100}`)
	_, toFile := fresh.output("cloud", "get", first, "-o", "copy")
	_, toSlots := fresh.output("cloud", "get", "b", "--yes")
	must(t, errors.Join(toFile, toSlots))
	must(t,
		errors.Join(awaitContent(fresh.path("copy"), `{"hp":100}`), awaitContent(fresh.path("b/"+slot), `{"hp":37}`),
			awaitContent(fresh.path("b/sealed.sav"), string(sealed))))
	_, err = fresh.output("cloud", "get", first, "--yes")
	must(t, err)
	must(t, errors.Join(awaitContent(fresh.path("b/"+slot), `{"hp":100}`),
		awaitContent(fresh.path("b/"+slot+".bak"), `{"hp":37}`)))
}

func sharesABucket(t *testing.T, s *s3Server) {
	w := newWorld(t)
	for _, dir := range []string{"a", "b"} {
		configureCloud(t, w, dir, s.endpoint, "shared")
		must(t, w.serve(dir, "--name", "deck")) // a name is no identity
		saveAndUpload(t, w, dir+"/slot1.sav", `{"hp":100}`, 1)
		saveAndUpload(t, w, dir+"/slot1.sav", `{"on":"`+dir+`"}`, 2)
	}
	all := uploadsOf(t, w, "a")
	holdsInOrder(t, all, `{"hp":100}`, `{"on":"a"}`, `{"hp":100}`, `{"on":"b"}`)
	holdsInOrder(t, uploadsOf(t, w, "a", "--node", all.Objects[3].NodeID), `{"hp":100}`, `{"on":"b"}`)
}

func keepsADownloadsTime(t *testing.T, s *s3Server) {
	const early, late = `{"level":1}`, `{"level":9}`
	w := newWorld(t)
	configureCloud(t, w, "a", s.endpoint, "times")
	configureCloud(t, w, "b", s.endpoint, "times")
	must(t, errors.Join(w.serve("a"), w.serve("b")))
	saveAndUpload(t, w, "b/slot1.sav", `{"level":0}`, 1)
	saveAndUpload(t, w, "a/slot1.sav", early, 1)
	_, err := w.output("cloud", "get", "b", "--yes")
	must(t, errors.Join(err, w.awaitStatus("b", "slots.0.upload.version", "2")))
	if all := uploadsOf(t, w, "b").Objects; len(all) != 3 || !all[2].Time.Equal(all[1].Time) {
		t.Fatalf("the download was uploaded with another time: %+v", all)
	}

	saveAndUpload(t, w, "a/slot1.sav", late, 2)
	picked := "a/slot1.sav@" + envelope.Sum([]byte(early)).Short()
	holdsInOrder(t, uploadsOf(t, w, picked), early)
	_, err = w.output("cloud", "get", picked, "--yes")
	must(t, errors.Join(err, w.awaitStatus("a", "slots.0.upload.version", "3")))
	holdsInOrder(t, uploadsOf(t, w, "a"), `{"level":0}`, early, early, late, early)

	out, err := w.output("cloud", "list", "a/typo.sav", "--node", "dsk")
	must(t, errors.Join(err, matches(out, `has no upload of typo.sav by dsk; ".*cloud list.*" shows all`)))
}

func listsPages(t *testing.T, s *s3Server) {
	w := newWorld(t)
	configureCloud(t, w, "a", s.endpoint, "pages")
	saves := make([]string, 1005) // S3 lists 1,000 at a time
	for i := range saves {
		saves[i] = fmt.Sprintf(`{"slot":%d}`, i)
		must(t, save(w.path(fmt.Sprintf("a/%04d.sav", i)), saves[i]))
	}
	must(t, w.serve("a"))
	must(t, errors.Join(w.awaitStatus("a/1004.sav", "slots.0.upload.version", "1"), eventually(func() error {
		if listed := len(uploadsOf(t, w, "a").Objects); listed < len(saves) {
			return fmt.Errorf("%d uploads are listed", listed)
		}
		return nil
	})))
	holdsInOrder(t, uploadsOf(t, w, "a"), saves...)
}

func explainsFaults(t *testing.T, s *s3Server) {
	w := newWorld(t)
	lateClock := s.behind(t, func(r *http.Request) {
		r.Header.Set("X-Amz-Date", time.Now().Add(-time.Hour).UTC().Format("20060102T150405Z"))
	})
	configureCloud(t, w, "late", lateClock, "faults")
	failsWith(t, w, "clock is too far", "cloud", "list", "late")

	configureCloud(t, w, "a", s.behind(t, func(r *http.Request) {
		if r.Method == http.MethodPut {
			r.Body = io.NopCloser(bytes.NewReader(make([]byte, r.ContentLength)))
		}
	}), "faults")
	must(t, errors.Join(save(w.path("a/slot1.sav"), `{"hp":1}`), w.serve("a")))
	must(t, w.awaitStatus("a", "slots.0.upload.error", `".*refuses the upload's checksum.*"`))
	holdsInOrder(t, uploadsOf(t, w, "a"))

	configureCloud(t, w, "b", s.endpoint, "faults")
	for _, wrong := range []string{"AWS_ACCESS_KEY_ID=stranger", "AWS_SECRET_ACCESS_KEY=" + s3Secret + "!"} {
		failsWith(t, w.withEnv(wrong),
			"refuses the credentials", "cloud", "list", "b")
	}
	_, err := w.output("config", "b", "cloud.bucket", "absent")
	must(t, err)
	failsWith(t, w, "there is no bucket absent", "cloud", "list", "b")
}

func refusesBadObjects(t *testing.T, s *s3Server) {
	w := newWorld(t)
	configureCloud(t, w, "a", s.endpoint, "bad")
	name := fmt.Sprintf("20260101T000000.000000Z_%s_id_name", envelope.Sum([]byte(`{"hp":1}`)))
	must(t, errors.Join(s.put(t, "bad/%2E%2E/outside.sav/"+name, `{"hp":1}`),
		s.put(t, "bad/slot1.sav/"+name, `{"hp":2}`)))
	failsWith(t, w, `outside the folder[\s\S]*altered or damaged`, "cloud", "get", "a", "--yes")
	for _, name := range []string{"outside.sav", "a/slot1.sav"} {
		if _, err := os.Stat(w.path(name)); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s was written (%v)", name, err)
		}
	}
}

// sceneless is a game with nothing but its variables.
type sceneless struct{ pipeline.Game }

func (sceneless) ActiveScene() pipeline.Scene { return pipeline.Scene{Name: "Docks"} }

// playOnce runs a game that embeds the pipeline, and returns how many of its saves still wait for upload.
func playOnce(ctx context.Context, t *testing.T, w *world, endpoint string, slots ...string) int {
	bucket, err := cloud.Open(cloud.Config{Endpoint: endpoint, Bucket: s3Bucket, Prefix: "game"})
	must(t, err)
	defer bucket.Close()
	queue, err := cloud.OpenQueue(bucket, cloud.QueueOptions{Dir: w.path("queue"), Saves: w.path("game")})
	must(t, err)
	saves, err := pipeline.New(sceneless{}, new(pipeline.World), pipeline.Options{Dir: w.path("game"), Uploader: queue})
	must(t, err)
	for _, slot := range slots {
		saves.Save(slot, nil)
	}
	must(t, saves.Close(t.Context()))
	return queue.Close(ctx)
}

func outlastsAnOutage(t *testing.T, s *s3Server) {
	w := newWorld(t)
	configureCloud(t, w, "b", s.endpoint, "outage")
	must(t, w.pair("a", "b"))
	saves := []string{`{"step":1}`, `{"step":2}`, `{"step":3}`}
	saveAndUpload(t, w, "b/slot1.sav", saves[0], 1)

	must(t, s.w.kill("weed"))
	failsWith(t, w, "cannot reach", "cloud", "list", "b")
	for _, content := range saves[1:] {
		must(t, errors.Join(save(w.path("b/slot1.sav"), content), awaitContent(w.path("a/slot1.sav"), content)))
	}
	must(t, w.awaitStatus("b", "slots.0.upload.error", `"cannot reach.*"`))
	must(t, w.kill("b"))
	must(t, w.awaitStatus("b", "slots.0.upload.error", `"cannot reach.*"`))
	atOnce, cancel := context.WithCancel(t.Context())
	cancel()
	if left := playOnce(atOnce, t, w, s.endpoint, "slot1.sav"); left != 1 {
		t.Fatalf("the game has %d uploads waiting, want 1", left)
	}

	s.start(t)
	must(t, w.serve("b"))
	must(t, errors.Join(w.awaitStatus("b", "slots.0.upload.version", "3"),
		w.awaitStatus("b", "slots.0.upload.state", `"uploaded"`)))
	holdsInOrder(t, uploadsOf(t, w, "b"), saves...)
	patient, cancel := context.WithTimeout(t.Context(), waitLimit)
	defer cancel()
	if left := playOnce(patient, t, w, s.endpoint); left != 0 {
		t.Fatalf("the game still has %d uploads waiting", left)
	}
	configureCloud(t, w, "c", s.endpoint, "game")
	onDisk, err := os.ReadFile(w.path("game/slot1.sav"))
	must(t, err)
	holdsInOrder(t, uploadsOf(t, w, "c"), string(onDisk))
}

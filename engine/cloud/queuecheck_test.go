package cloud

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

// gameWithASave returns the options of a game whose save folder has a.sav.
func gameWithASave(t *testing.T) QueueOptions {
	opts := QueueOptions{Dir: t.TempDir(), Saves: t.TempDir(), Name: "deck"}
	testkit.Must(t, os.WriteFile(filepath.Join(opts.Saves, "a.sav"), file, 0o600))
	return opts
}

// playOnce opens a Queue and closes it at once.
func playOnce(t *testing.T, b *Bucket, opts QueueOptions) {
	t.Helper()
	q, err := OpenQueue(b, opts)
	testkit.Must(t, err)
	if left := q.Close(t.Context()); left != 0 {
		t.Fatalf("%d files are left", left)
	}
}

func uploads(t *testing.T, b *Bucket) []Object {
	t.Helper()
	l, err := b.List(t.Context(), "")
	testkit.Must(t, err)
	return l.Objects
}

func TestAQueueUploadsAnExpiredSaveAgainUnderItsKey(t *testing.T) {
	withServer(t, func(t *testing.T, s *server, b *Bucket) {
		opts := gameWithASave(t)
		playOnce(t, b, opts)
		first := uploads(t, b)
		has := func(when string, puts int) {
			t.Helper()
			if got := uploads(t, b); len(got) != 1 || !slices.Equal(got, first) || s.count(uploading) != puts {
				t.Fatalf("%s the bucket has %+v after %d uploads, want %+v", when, got, s.count(uploading), first)
			}
		}
		time.Sleep(time.Hour)
		playOnce(t, b, opts)
		has("with nothing expired", 1)

		s.expire(first...)
		playOnce(t, b, opts)
		has("after a short play", 2)

		q, err := OpenQueue(b, opts)
		testkit.Must(t, err)
		synctest.Wait()
		s.expire(first...)
		time.Sleep(time.Minute)
		q.Close(t.Context())
		has("after a long play", 3)
	})
}

func TestAQueueChecksASaveOfWhichItHasOnlyTheHash(t *testing.T) {
	withServer(t, func(t *testing.T, s *server, b *Bucket) {
		opts := gameWithASave(t)
		playOnce(t, b, opts)
		first := uploads(t, b)
		forgetTime := func() {
			hash := envelope.Sum(file)
			testkit.Must(t, os.WriteFile(lastPath(opts.Dir, "a.sav"), hash[:], 0o600))
		}
		forgetTime()
		playOnce(t, b, opts)
		s.expire(first...)
		playOnce(t, b, opts)
		if got := uploads(t, b); !slices.Equal(got, first) || s.count(uploading) != 2 {
			t.Fatalf("the bucket has %+v after %d uploads, want %+v", got, s.count(uploading), first)
		}

		forgetTime()
		s.expire(first...)
		saved := time.Now().Add(-24 * time.Hour).Truncate(time.Second)
		testkit.Must(t, os.Chtimes(filepath.Join(opts.Saves, "a.sav"), saved, saved))
		playOnce(t, b, opts)
		if got := uploads(t, b); len(got) != 1 || !got[0].Time.Equal(saved) {
			t.Fatalf("the bucket has %+v, want the save with its own time", got)
		}
	})
}

func TestAQueueReportsACheckThatFails(t *testing.T) {
	withServer(t, func(t *testing.T, s *server, b *Bucket) {
		opts := gameWithASave(t)
		var outcome error
		opts.OnChecked = func(err error) { outcome = err }
		s.fail(always(listing, refuse(http.StatusForbidden, "AccessDenied")))
		playOnce(t, b, opts)
		if !errors.Is(outcome, ErrDenied) || s.count(uploading) != 1 {
			t.Fatalf("the check gave %v, and there were %d uploads", outcome, s.count(uploading))
		}

		s.fail(nil)
		s.expire(uploads(t, b)...)
		testkit.Must(t, os.WriteFile(filepath.Join(opts.Saves, "a.sav"), file[:5], 0o600))
		playOnce(t, b, opts)
		fails(t, outcome, "a.sav is no longer in the bucket")
		if got := uploads(t, b); len(got) != 0 {
			t.Errorf("a damaged save was uploaded: %+v", got)
		}
	})
}

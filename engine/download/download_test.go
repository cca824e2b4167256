package download

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"savescope/engine/cloud"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/replica"
)

func TestEachStopsOnceTheServerKeepsFailing(t *testing.T) {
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
		bucket, err := cloud.Open(cloud.Config{Endpoint: server.URL, Bucket: "saves", Region: "us-east-1"})
		if err != nil {
			t.Fatal(err)
		}
		said := ""
		warn := func(message string) { said += message + "\n" }
		d := Downloader{Bucket: bucket, MaxSize: config.Default().MaxFileSize, Warn: warn}
		err = d.Each(t.Context(), objects, func(cloud.Object, []byte) error { return nil })
		if err == nil || !strings.Contains(err.Error(), "7 of 7 slots") {
			t.Errorf("the error is %v", err)
		}
		if strings.Count(said, "tried 6 times") != 5 || !strings.HasSuffix(said, "are not tried\n") {
			t.Errorf("it should stop after c, d and e, and it said:\n%s", said)
		}
	})
}

// fakeBucket lists its objects, and counts the downloads.
type fakeBucket struct {
	objects []cloud.Object
	sets    []cloud.Object
	lists   map[string][]cloud.SetFile // By key.
	gets    int
}

func (b *fakeBucket) ListSets(context.Context) (cloud.Listing, error) {
	return cloud.Listing{Sets: slices.Clone(b.sets)}, nil
}

func (b *fakeBucket) GetList(_ context.Context, list cloud.Object) ([]cloud.SetFile, error) {
	if files, found := b.lists[list.Key]; found {
		return files, nil
	}
	return nil, cloud.ErrBadList
}

func (b *fakeBucket) List(_ context.Context, scope string) (listing cloud.Listing, _ error) {
	for _, o := range b.objects {
		if replica.Within(scope, o.Slot) {
			listing.Objects = append(listing.Objects, o)
		}
	}
	if scope == "" {
		listing.Sets = slices.Clone(b.sets)
	}
	return listing, nil
}

func (b *fakeBucket) Get(_ context.Context, o cloud.Object) ([]byte, error) {
	b.gets++
	return []byte(o.Key), nil
}

func upload(key, slot, node string) cloud.Object {
	return cloud.Object{Key: key, Slot: slot, Node: node, SHA256: envelope.Sum([]byte(key)), Size: int64(len(key))}
}

func TestNewestGoesBySlotNodeAndHash(t *testing.T) {
	old := upload("a1", "a", "deck")
	bucket := &fakeBucket{objects: []cloud.Object{old, upload("a2", "a", "desk"), upload("b1", "b", "desk")}}
	for _, c := range []struct {
		query  Query
		want   []string
		picked bool
	}{
		{Query{}, []string{"a2", "b1"}, false},
		{Query{Scope: "b"}, []string{"b1"}, false},
		{Query{Node: "DECK"}, []string{"a1"}, true},
		{Query{Scope: "a@" + strings.ToUpper(old.SHA256.String()[:shortestHash])}, []string{"a1"}, true},
	} {
		newest, err := c.query.Newest(t.Context(), bucket)
		var keys []string
		for _, o := range newest.Slots {
			keys = append(keys, o.Key)
		}
		if err != nil || !slices.Equal(keys, c.want) || newest.Picked != c.picked {
			t.Errorf("%+v gives %v, picked %v (%v)", c.query, keys, newest.Picked, err)
		}
	}
	if _, err := (Query{Scope: "a@12"}).Find(t.Context(), bucket); !errors.Is(err, ErrShortHash) {
		t.Errorf("a short hash gives %v", err)
	}
}

func TestAnUploadIsDownloadedOnceAndOnlyIfItFits(t *testing.T) {
	bucket := &fakeBucket{}
	d := Downloader{Bucket: bucket, MaxSize: config.Size{Bytes: 2}}
	each := func(key string) error {
		objects := []cloud.Object{upload(key, "a", "deck")}
		return d.Each(t.Context(), objects, func(cloud.Object, []byte) error { return nil })
	}
	if err := errors.Join(each("a1"), each("a1")); err != nil {
		t.Fatal(err)
	}
	if err := each("too long"); !strings.Contains(fmt.Sprint(err), "max_file_size") || bucket.gets != 1 {
		t.Errorf("got %v after %d downloads", err, bucket.gets)
	}
}

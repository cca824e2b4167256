package cloud

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

// storeList puts a list in the server as it is, and returns it as ListSets does.
func storeList(t *testing.T, s *server, b *Bucket, uploads ...Upload) Object {
	t.Helper()
	for _, u := range uploads {
		s.storeAs(u.Object, u.Data)
	}
	listing, err := b.ListSets(t.Context())
	testkit.Must(t, err)
	i := slices.IndexFunc(listing.Sets, func(o Object) bool { return o.SHA256 == uploads[len(uploads)-1].SHA256 })
	return listing.Sets[i]
}

func TestALongListComesBackOnlyWithAllItsParts(t *testing.T) {
	withServer(t, func(t *testing.T, s *server, b *Bucket) {
		var files []SetFile
		for i := range 2000 {
			files = append(files, SetFile{fmt.Sprintf("w/%04d", i), envelope.Hash{1}, 1})
		}
		uploads, err := EncodeList(Object{Slot: "w", Time: time.Now(), NodeID: "id", Node: "deck"}, files)
		testkit.Must(t, err)
		list := storeList(t, s, b, uploads...)
		got, err := b.GetList(t.Context(), list)
		slices.SortFunc(got, func(a, b SetFile) int { return strings.Compare(a.Name, b.Name) })
		if err != nil || !slices.Equal(got, files) {
			t.Fatalf("%d files come back (%v)", len(got), err)
		}
		all, err := b.List(t.Context(), "")
		if err != nil || len(all.Objects)+len(all.Refused) > 0 || len(all.Sets) != 1 {
			t.Errorf("the bucket lists %+v (%v)", all, err)
		}

		s.fail(func(kind string, nth int) fault {
			if kind == downloading && nth == len(uploads)+3 {
				return refuse(404, "NoSuchKey")
			}
			return nil
		})
		if _, err := b.GetList(t.Context(), list); !errors.Is(err, ErrBadList) {
			t.Errorf("with a part gone, the error is %v", err)
		}
	})
}

func TestAHostileListIsRefused(t *testing.T) {
	named := func(names ...string) string {
		var files []string
		for _, name := range names {
			files = append(files, fmt.Sprintf(`{"name":%q,"sha256":"%s"}`, name, envelope.Hash{1}))
		}
		return `{"format":1,"files":[` + strings.Join(files, ",") + `]}`
	}
	part := fmt.Sprintf(`{"sha256":"%s","size":%%d}`, envelope.Hash{1})
	withServer(t, func(t *testing.T, s *server, b *Bucket) {
		for _, body := range []string{
			named("../outside"), named("w/../../outside"), named("/etc/passwd"), named("w/a", "other/b"), named("w"),
			named("w/a", "w/A"), named("w/a", "w/a/b"), named("w/a/b", "w/a"), named(""), named(),
			`{"format":2,"files":[]}`, `not JSON`, named("w/" + strings.Repeat("a", maxListObject)),
			`{"format":1,"parts":[` + fmt.Sprintf(part, -1) + `]}`,
			`{"format":1,"parts":[` + fmt.Sprintf(part, int64(1)<<40) + `]}`,
			`{"format":1,"parts":[` + strings.Repeat(fmt.Sprintf(part, 1)+",", maxListParts) + `{}]}`,
		} {
			o := Object{Kind: SetList, Slot: "w", Time: time.Now(), SHA256: envelope.Sum([]byte(body))}
			list := storeList(t, s, b, Upload{o, []byte(body)})
			if files, err := b.GetList(t.Context(), list); !errors.Is(err, ErrBadList) {
				t.Errorf("%.100s gives %.100v (%v)", body, files, err)
			}
		}
	})
}

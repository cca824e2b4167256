package engine

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

// finds checks which versions Verify calls bad; 0 is the slot's file.
func (m *machine) finds(want ...int) {
	m.t.Helper()
	var got []int
	var v api.Verified
	for !v.Done {
		v = must(m.Verify(v.Next))(m.t)
		for _, f := range v.Findings {
			if f.Bad {
				got = append(got, f.Version)
			}
		}
	}
	if !slices.Equal(got, want) {
		m.t.Fatalf("verify names %v, want %v: %+v", got, want, v.Findings)
	}
}

// spoil changes a value in a stopped node's index; nil removes it.
func (m *machine) spoil(bucket string, suffix []byte, change func([]byte) []byte) {
	db := must(bbolt.Open(filepath.Join(m.at.State, "history.db"), 0o600, nil))(m.t)
	key := slices.Concat([]byte(save+"\x00"), suffix)
	testkit.Must(m.t, errors.Join(db.Update(func(tx *bbolt.Tx) error {
		b := tx.Bucket([]byte(bucket))
		if value := change(bytes.Clone(b.Get(key))); value != nil {
			return b.Put(key, value)
		}
		return b.Delete(key)
	}), db.Close()))
}

func flipped(data []byte) []byte {
	data[len(data)/2] ^= 1
	return data
}

func unreadable([]byte) []byte { return []byte{0xff} }

// stretches are three chains of three versions. The second begins with a file.
func stretches() (contents []string) {
	for family, size := range []int{2000, fileSized, 2000} {
		contents = append(contents, bulky(family, size, 1), bulky(family, size, 2), bulky(family, size, 3))
	}
	return contents
}

func blobKey(content string) []byte { return new(envelope.Sum([]byte(content)))[:] }

func TestVerifyNamesTheDamagedStretch(t *testing.T) {
	contents := stretches()
	for name, c := range map[string]struct {
		damage func(m *machine)
		want   []int
	}{
		"nothing": {func(*machine) {}, nil},
		"a flipped byte in a file": {func(m *machine) {
			testkit.Must(m.t, os.WriteFile(m.blobFiles()[0], flipped(testkit.Read(m.t, m.blobFiles()[0])), 0o600))
		}, []int{4, 5, 6}},
		"a removed file": {func(m *machine) { testkit.Must(m.t, os.Remove(m.blobFiles()[0])) }, []int{4, 5, 6}},
		"a flipped keyframe": {
			func(m *machine) { m.spoil("contents", blobKey(contents[0]), flipped) }, []int{1, 2, 3},
		},
		"an unreadable delta": {
			func(m *machine) { m.spoil("contents", blobKey(contents[1]), unreadable) }, []int{2, 3},
		},
		"an unreadable entry": {
			func(m *machine) { m.spoil("versions", binary.BigEndian.AppendUint64(nil, 2), unreadable) }, []int{2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				m := w.alone(set("default_alerts", "false"))
				m.write(save, contents...)
				m.stop()
				c.damage(m)
				m.start().finds(c.want...)
				for i, want := range contents {
					got, err := m.Content(at(save, i+1))
					if bad := slices.Contains(c.want, i+1); bad != (err != nil) || !bad && string(got) != want {
						t.Fatalf("@%d gives %d bytes (%v)", i+1, len(got), err)
					}
				}
				m.configure(budget("1 B"))
				m.write(save, one)
				tended()
				m.remembers(save, one)
				m.finds()
				equal(t, "the count of files", len(m.blobFiles()), 0)
			})
		})
	}
}

func TestSyncGoesOnWhenTheHeadsStoredCopyIsDamaged(t *testing.T) {
	head, next := bulky(1, fileSized, 2), bulky(1, fileSized, 3)
	for name, damage := range map[string]func(m *machine){
		"its keyframe is gone": func(m *machine) { testkit.Must(m.t, os.Remove(m.blobFiles()[0])) },
		"it is unreadable":     func(m *machine) { m.spoil("contents", blobKey(head), unreadable) },
		"it is gone": func(m *machine) {
			m.spoil("contents", blobKey(head), func([]byte) []byte { return nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a := w.alone()
				a.write(save, bulky(1, fileSized, 1), head)
				a.stop()
				damage(a)
				a.start(trusts("b", "c"))
				b, c := w.machine("b").start(trusts("a")), w.machine("c").start(trusts("a"))
				pass(time.Minute)
				c.holds(save, head)
				b.write(save, next)
				c.holds(save, next)
				for _, want := range []string{head, next} {
					equal(t, "whether it comes back",
						string(must(a.store.Contents.Reader(save).Load(envelope.Sum([]byte(want))))(t)) == want, true)
				}
			})
		})
	}
}

func TestVerifyChecksTheSlotsFile(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone()
		m.write(save, one)
		m.put(save, two)
		says(t, must(m.Verify(api.VerifyRequest{}))(t).Findings[0].Message, "not recorded yet")
		m.finds()
		m.write(save, cut)
		pass(4 * time.Second)
		m.finds(0)
	})
}

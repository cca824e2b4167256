package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"savescope/engine/api"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
)

// untruncated returns a file after a shorter write that left its size alone.
func untruncated(old, written string) string { return written + old[len(written):] }

func afterItsLength(length int) string {
	return fmt.Sprintf(`%c{"name":"%s"}`, length, strings.Repeat("a", length-len(`{"name":""}`)))
}

func TestSoundSavesThatAStrictParserStopsInAreSynced(t *testing.T) {
	packed := func(note string) string {
		return string(must(msgpack.Marshal(struct{ Name, Scene, Note string }{"Ada", "docks", note}))(t))
	}
	for name, saves := range map[string][]string{
		"Easy Save":    {`{"a":[]}`, `{"a":[{"__type" : "bool"true}]}`},
		"MSVC":         {`{"hp":1.5}`, `{"hp":-nan(ind)}`},
		"Lua":          {`return {hp=1}`, `return {hp=1.#INF}`},
		"Odin":         {`{"$id":0}`, `{"$id":0,"at":{"$type":"0|Vector2",0.47,0.40}}`},
		"a length":     {afterItsLength(60), afterItsLength('{'), afterItsLength('['), afterItsLength(100)},
		"MessagePack":  {packed("a long note"), untruncated(packed("a long note"), packed("note"))},
		"our own gap":  {one, `{"level":undefined}`, `{"level":'x'}`, two},
		"no escapes":   {`{"folder":"C:"}`, `{"folder":"C:\saves\"}`},
		"a new format": {one, `{"level":2}9f2c`, "level 3 of 9"},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				for _, content := range saves {
					a.write(save, content)
					pass(whole.ShortQuiet)
					b.holds(save, content)
				}
			})
		})
	}
}

func TestTheOldTailIsHeldThroughOverwritesAndRestarts(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		const good = `{"scene":"the old docks","items":["axe","rope"],"gold":100}`
		a, b := w.pair()
		a.write(save, good)
		a.stop()
		a.start() // so that the good version comes from the store
		file := good
		for _, written := range []string{`{"scene":"the foundry","items":["key"]`, `{"scene":"keep","i`, one} {
			file = untruncated(file, written)
			a.write(save, file)
			pass(whole.DamageQuiet)
			a.stop()
			a.start()
			pass(time.Minute)
			says(t, a.is(save, api.Damaged).Detail, "the previous version's tail")
			b.holds(save, good)
		}
		equal(t, "the versions", len(must(a.History(save))(t).Versions), 4)
		a.write(save, two)
		b.holds(save, two)
	})
}

func TestNoRealSaveIsHeldAfterAnother(t *testing.T) {
	stories := map[string][]string{}
	for _, real := range testkit.Manifest(t) {
		if name, paired := strings.CutPrefix(real.Name, "pairs/"); paired {
			name, _, _ = strings.Cut(name, "/")
			stories[name] = append(stories[name], string(testkit.Read(t, real.Path)))
		}
	}
	odin := string(testkit.Read(t, testkit.Corpus(t, "odin/*")[0]))
	// The first has neither a reference nor a vector, so any JSON parser reads it.
	withVector := strings.Replace(odin, `"playTime": 0`, `"playTime": {"$type": "99|Vector2", 0.47, 0.40}`, 1)
	stories["odin"] = []string{`{"$id": 0, "playTime": 0}`, odin, withVector}
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		for name, versions := range stories {
			for _, content := range append(versions, versions[len(versions)-2]) {
				a.write(name, content)
				pass(whole.LongQuiet)
				b.holds(name, content)
			}
		}
		equal(t, "the damaged versions", len(a.events(api.KindDamaged)), 0)
	})
}

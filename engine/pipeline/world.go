package pipeline

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"
)

// Object is anything in the game that is saved. Both methods are called on the game's goroutine.
type Object interface {
	// SaveState fills a blank State, which it must not keep.
	SaveState(*State)
	// LoadState takes a saved State.
	LoadState(*State)
}

// Scene names a level.
type Scene struct {
	Name       string
	BuildIndex int
}

// Game is what a save and a load need of the game. Every method is called on the game's goroutine.
type Game interface {
	ActiveScene() Scene
	// LoadScene is called once a frame until it returns true or an error. It must take the old scene's
	// objects out of the Registry and register the new one's, afresh even if that is the active scene.
	LoadScene(Scene) (ready bool, err error)
	// Spawn makes an object, which the pipeline then tracks. It returns nil for a prefab that it does not know.
	Spawn(prefab, guid string) Object
	// Destroy takes an object out of play. The pipeline has already forgotten it.
	Destroy(guid string, object Object)
}

// World is what gets saved. It belongs to the game's goroutine. The zero value is empty.
type World struct {
	Variables Fields
	Playtime  time.Duration // the game adds to it
	Objects   Registry
	Spawns    Tracker
}

// NewGUID returns 32 random hex digits.
func NewGUID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	return hex.EncodeToString(id[:])
}

// Registry is the objects that scenes create, by GUID, and the GUIDs of those that play has destroyed.
type Registry struct {
	alive     orderedMap[Object]
	destroyed orderedMap[struct{}]
}

// Register adds an object. If its GUID was destroyed, it no longer is.
func (r *Registry) Register(guid string, object Object) error {
	if err := checkNewObject(&r.alive, guid, object); err != nil {
		return err
	}
	r.alive.add(guid, object)
	r.destroyed.remove(guid)
	return nil
}

// Unregister takes an object out without destroying it, as when its scene is left.
func (r *Registry) Unregister(guid string) { r.alive.remove(guid) }

// Destroy takes an object out for good: saves list its GUID, and loading them destroys it again.
func (r *Registry) Destroy(guid string) {
	r.alive.remove(guid)
	r.destroyed.add(guid, struct{}{})
}

// Destroyed reports whether a scene should leave an object out.
func (r *Registry) Destroyed(guid string) bool {
	_, destroyed := r.destroyed.get(guid)
	return destroyed
}

// Get returns a registered object.
func (r *Registry) Get(guid string) (Object, bool) { return r.alive.get(guid) }

// Len returns how many objects are registered.
func (r *Registry) Len() int { return len(r.alive.index) }

// Tracker is the objects that were made during play, which a load must make again.
type Tracker struct{ alive orderedMap[spawn] }

type spawn struct {
	prefab string
	object Object
}

// Track adds an object that was made from a prefab.
func (t *Tracker) Track(guid, prefab string, object Object) error {
	if err := checkNewObject(&t.alive, guid, object); err != nil {
		return err
	}
	t.alive.add(guid, spawn{prefab, object})
	return nil
}

// Untrack takes out an object that has left play.
func (t *Tracker) Untrack(guid string) { t.alive.remove(guid) }

// Get returns a tracked object.
func (t *Tracker) Get(guid string) (Object, bool) {
	s, ok := t.alive.get(guid)
	return s.object, ok
}

// Len returns how many objects are tracked.
func (t *Tracker) Len() int { return len(t.alive.index) }

func checkNewObject[T any](r *orderedMap[T], guid string, object Object) error {
	if guid == "" || object == nil {
		return errors.New("pipeline: an object and its GUID are both needed")
	}
	if !utf8.ValidString(guid) { // JSON would change it
		return fmt.Errorf("pipeline: the GUID %q is not UTF-8", guid)
	}
	if _, taken := r.get(guid); taken {
		return fmt.Errorf("pipeline: another object has the GUID %q", guid)
	}
	return nil
}

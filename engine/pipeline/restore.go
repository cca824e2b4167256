package pipeline

import (
	"fmt"
	"math"
	"time"
)

// The most that one frame restores.
const (
	objectsPerFrame = 500
	spawnsPerFrame  = 50
)

// restore puts a container into the world, a step at a time.
type restore struct {
	*Container
	game  Game
	world *World
	saved map[string]bool // the GUIDs of the container's objects

	phases      []phase
	at          int // in the first of phases
	steps, done int // over the container's lists, for progress

	reload         bool                  // the scene must be loaded
	oldDestroyed   *orderedMap[struct{}] // the world's destroyed GUIDs, while it loads
	outgoing       []entry[spawn]        // the spawns that the save's replace
	touched        bool
	unknownGUIDs   []string
	unknownPrefabs []string
	missingPrefab  map[string]bool
}

// phase is one kind of work. A frame does at most perFrame of its steps, and those of no other limited phase.
type phase struct {
	perFrame int
	more     func(i int) bool
	step     func(i int) error
}

const unlimited = math.MaxInt

// newRestore does what can be done off the game's goroutine.
func newRestore(c *Container, game Game, world *World) *restore {
	r := &restore{
		Container: c, game: game, world: world, saved: make(map[string]bool, len(c.Objects)),
		missingPrefab: map[string]bool{},
	}
	for i := range c.Objects {
		r.saved[c.Objects[i].GUID] = true
	}
	r.steps = len(c.Destroyed) + len(c.Objects) + len(c.Spawns)
	upTo := func(n int) func(int) bool { return func(i int) bool { return i < n } }
	r.phases = []phase{
		{unlimited, func(i int) bool { return i < len(world.Objects.destroyed.entries) }, r.checkDestroyed},
		{1, r.needsScene, r.loadScene},
		{unlimited, upTo(1), r.restoreVariables},
		{spawnsPerFrame, r.hasOutgoing, r.despawn},
		{objectsPerFrame, upTo(len(c.Destroyed)), r.destroy},
		{objectsPerFrame, upTo(len(c.Objects)), r.restoreObject},
		{spawnsPerFrame, upTo(len(c.Spawns)), r.spawn},
	}
	return r
}

// advance takes at least one step, so that a load ends however small its budget.
func (r *restore) advance(timeLeft func() bool) (finished bool, err error) {
	for taken, first := 0, true; len(r.phases) > 0; {
		p := r.phases[0]
		switch {
		case !p.more(r.at):
			r.phases, r.at = r.phases[1:], 0
			if taken > 0 {
				taken = unlimited // whatever comes next waits for the next frame
			}
			continue
		case taken >= p.perFrame, !first && !timeLeft():
			return false, nil
		}
		if err := p.step(r.at); err != nil {
			return false, err
		}
		r.at++
		first = false
		if p.perFrame != unlimited {
			taken++
		}
	}
	return true, nil
}

func (r *restore) progress() float64 {
	if len(r.phases) == 0 {
		return 1
	}
	return float64(r.done) / float64(r.steps+1)
}

// checkDestroyed finds objects that were alive in the save and have been destroyed since. Only their scene can make
// them again.
func (r *restore) checkDestroyed(i int) error {
	r.reload = r.reload || r.saved[r.world.Objects.destroyed.entries[i].guid]
	return nil
}

func (r *restore) needsScene(i int) bool {
	if i == 0 {
		r.reload = r.reload || r.game.ActiveScene().Name != r.SceneName
	}
	return r.reload
}

func (r *restore) loadScene(i int) error {
	if i == 0 { // so that the scene leaves nothing out
		r.oldDestroyed = new(r.world.Objects.destroyed)
		r.world.Objects.destroyed = orderedMap[struct{}]{}
	}
	touched := r.touched
	r.touched = true
	ready, err := r.game.LoadScene(Scene{r.SceneName, r.BuildIndex})
	if err != nil {
		r.touched = touched
		return fmt.Errorf("load the scene %q: %w", r.SceneName, err)
	}
	r.reload = !ready
	return nil
}

// restoreDestroyed gives the world back its destroyed GUIDs, if the load ends before it has set those of the save. It
// leaves out the objects that the game has registered meanwhile.
func (r *restore) restoreDestroyed() {
	if r.oldDestroyed == nil {
		return
	}
	objects := &r.world.Objects
	for _, e := range r.oldDestroyed.entries {
		if _, alive := objects.Get(e.guid); !alive {
			objects.destroyed.add(e.guid, struct{}{})
		}
	}
	r.oldDestroyed = nil
}

func (r *restore) restoreVariables(int) error {
	r.touched = true
	r.oldDestroyed = nil
	r.world.Objects.destroyed = orderedMap[struct{}]{}
	r.world.Variables = r.Variables
	r.world.Playtime = time.Duration(math.Round(r.PlaytimeSeconds * float64(time.Second)))
	return nil
}

// hasOutgoing copies the list of spawns at its first call. Otherwise a game that spawns during a load could keep the
// load from ending.
func (r *restore) hasOutgoing(i int) bool {
	if i == 0 {
		r.outgoing = append(r.outgoing[:0], r.world.Spawns.alive.entries...)
	}
	return i < len(r.outgoing)
}

func (r *restore) despawn(i int) error {
	r.evict(r.outgoing[len(r.outgoing)-1-i].guid) // the newest first, as it may belong to an older one
	return nil
}

func (r *restore) evict(guid string) {
	if object, tracked := r.world.Spawns.Get(guid); tracked {
		r.world.Spawns.Untrack(guid)
		r.game.Destroy(guid, object)
	}
}

func (r *restore) destroy(i int) error {
	guid := r.Destroyed[i]
	object, alive := r.world.Objects.Get(guid)
	r.world.Objects.Destroy(guid)
	if alive {
		r.game.Destroy(guid, object)
	}
	r.done++
	return nil
}

func (r *restore) restoreObject(i int) error {
	saved := &r.Objects[i]
	if object, ok := r.world.Objects.Get(saved.GUID); ok {
		object.LoadState(&saved.State)
	} else {
		r.unknownGUIDs = append(r.unknownGUIDs, saved.GUID)
	}
	r.done++
	return nil
}

func (r *restore) spawn(i int) error {
	saved := &r.Spawns[i]
	r.done++
	r.evict(saved.GUID) // the game may have given it out again meanwhile
	object := r.game.Spawn(saved.Prefab, saved.GUID)
	if object == nil {
		if !r.missingPrefab[saved.Prefab] {
			r.missingPrefab[saved.Prefab] = true
			r.unknownPrefabs = append(r.unknownPrefabs, saved.Prefab)
		}
		return nil
	}
	object.LoadState(&saved.State)
	r.world.Spawns.alive.add(saved.GUID, spawn{saved.Prefab, object}) // unless the game's Spawn has tracked it
	return nil
}

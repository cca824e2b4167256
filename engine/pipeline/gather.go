package pipeline

import (
	"slices"
	"time"
)

// snapshot is a deep copy of the world. Its memory is used again, so that a save makes no garbage
// on the game's goroutine.
type snapshot struct {
	Container
	fields  []field // behind every Fields in the Container
	copied  int     // how many fields that is, in this block and in full ones
	scratch State   // what objects are given, so that nothing of theirs is kept
	spare   []field
}

// gather copies the world, which is phase 1 of a save.
func (s *snapshot) gather(w *World, scene Scene, saveVersion int) {
	s.fields, s.copied = s.fields[:0], 0
	s.Container = Container{
		SaveVersion: saveVersion, SceneName: scene.Name, BuildIndex: scene.BuildIndex,
		SavedAt: time.Now().UTC(), PlaytimeSeconds: w.Playtime.Seconds(), Variables: s.copy(w.Variables),
		Objects: slices.Grow(s.Objects[:0], w.Objects.Len()), Spawns: slices.Grow(s.Spawns[:0], w.Spawns.Len()),
		Destroyed: s.Destroyed[:0],
	}
	for _, e := range w.Objects.alive.entries {
		if e.guid != "" {
			saved := extend(&s.Objects)
			saved.GUID = e.guid
			s.fill(&saved.State, e.value)
		}
	}
	for _, e := range w.Spawns.alive.entries {
		if e.guid != "" {
			saved := extend(&s.Spawns)
			saved.GUID, saved.Prefab = e.guid, e.value.prefab
			s.fill(&saved.State, e.value.object)
		}
	}
	for _, e := range w.Objects.destroyed.entries {
		if e.guid != "" {
			s.Destroyed = append(s.Destroyed, e.guid)
		}
	}
}

// extend adds an element without writing it, so it may hold an earlier save's values.
func extend[T any](list *[]T) *T {
	n := len(*list)
	*list = slices.Grow(*list, 1)[:n+1]
	return &(*list)[n]
}

func (s *snapshot) fill(saved *State, object Object) {
	s.scratch = State{Fields: Fields{s.spare}}
	object.SaveState(&s.scratch)
	s.spare = slices.Grow(s.spare, len(s.scratch.Fields.list))
	saved.Transform, saved.Rigidbody = s.scratch.Transform, s.scratch.Rigidbody
	saved.Fields = s.copy(s.scratch.Fields)
}

// copy starts a new block when one is full, and leaves the full one to those that point into it.
func (s *snapshot) copy(f Fields) Fields {
	if cap(s.fields)-len(s.fields) < len(f.list) {
		s.fields = make([]field, 0, 2*cap(s.fields)+len(f.list))
	}
	start := len(s.fields)
	s.fields = append(s.fields, f.list...)
	s.copied += len(f.list)
	return Fields{slices.Clip(s.fields[start:])}
}

package pipeline

// A gather into new memory takes several times as long, most of it in page faults. So the worker
// prepares snapshots ahead of the first save, and again when the world outgrows them.

const (
	spareSnapshots = 2 // one for the worker to read while the game fills the other
	fieldsGuessed  = 4 // for each object, until a save has counted them
)

// capacity is how much a snapshot can hold.
type capacity struct{ objects, spawns, destroyed, fields int }

// neededCapacity returns the capacity to prepare, or nil if the one that was last prepared is still enough.
func (p *Pipeline) neededCapacity() *capacity {
	w, have := p.world, p.reserved
	need := capacity{w.Objects.Len(), w.Spawns.Len(), len(w.Objects.destroyed.index), 0}
	need.fields = len(w.Variables.list) + int(p.fieldsPerObject*float64(need.objects+need.spawns))
	objectsFit := need.objects <= have.objects && need.spawns <= have.spawns
	if objectsFit && need.destroyed <= have.destroyed && need.fields <= have.fields {
		return nil
	}
	more := func(have, need int) int { return max(have, need+need/4+64) }
	p.reserved = capacity{
		objects:   more(have.objects, need.objects),
		spawns:    more(have.spawns, need.spawns),
		destroyed: more(have.destroyed, need.destroyed),
		fields:    more(have.fields, need.fields),
	}
	return new(p.reserved)
}

// count learns from a gather how many fields the game's objects have.
func (p *Pipeline) count(s *snapshot) {
	if n := len(s.Objects) + len(s.Spawns); n > 0 {
		p.fieldsPerObject = float64(s.copied-len(s.Variables.list)) / float64(n)
	}
}

// reserve replaces the spare snapshots.
func (p *Pipeline) reserve(r capacity) {
	var made [spareSnapshots]*snapshot
	for i := range made {
		made[i] = &snapshot{fields: prefaulted[field](r.fields), Container: Container{
			Objects: prefaulted[ObjectState](r.objects), Spawns: prefaulted[SpawnState](r.spawns),
			Destroyed: prefaulted[string](r.destroyed),
		}}
	}
	for range made {
		p.takeSpare()
	}
	for _, s := range made {
		p.recycle(s)
	}
}

// prefaulted returns an empty list whose memory pages the system has already mapped.
func prefaulted[T any](size int) []T {
	list := make([]T, size)
	clear(list)
	return list[:0]
}

func (p *Pipeline) takeSpare() *snapshot {
	select {
	case s := <-p.spare:
		return s
	default:
		return &snapshot{}
	}
}

func (p *Pipeline) recycle(s *snapshot) {
	select {
	case p.spare <- s:
	default:
	}
}

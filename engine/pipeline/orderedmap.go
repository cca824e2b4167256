package pipeline

// orderedMap holds values by GUID in the order in which they were added, so that one save resembles the next.
type orderedMap[T any] struct {
	entries []entry[T] // An entry with no GUID has been removed. The last entry always has one.
	index   map[string]int
}

type entry[T any] struct {
	guid  string
	value T
}

func (r *orderedMap[T]) get(guid string) (value T, ok bool) {
	i, ok := r.index[guid]
	if ok {
		value = r.entries[i].value
	}
	return value, ok
}

func (r *orderedMap[T]) add(guid string, value T) {
	if _, known := r.index[guid]; known || guid == "" {
		return
	}
	if r.index == nil {
		r.index = map[string]int{}
	}
	if len(r.entries) > 2*len(r.index) {
		r.compact()
	}
	r.index[guid] = len(r.entries)
	r.entries = append(r.entries, entry[T]{guid, value})
}

func (r *orderedMap[T]) remove(guid string) {
	if i, ok := r.index[guid]; ok {
		delete(r.index, guid)
		r.entries[i] = entry[T]{}
	}
	for n := len(r.entries); n > 0 && r.entries[n-1].guid == ""; n-- {
		r.entries = r.entries[:n-1]
	}
}

// compact makes a new list, so that a loop over the old one is not disturbed.
func (r *orderedMap[T]) compact() {
	kept := make([]entry[T], 0, len(r.index))
	for _, e := range r.entries {
		if e.guid != "" {
			r.index[e.guid] = len(kept)
			kept = append(kept, e)
		}
	}
	r.entries = kept
}

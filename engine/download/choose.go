package download

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"savescope/engine/cloud"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// listsTried is how many lists of one set are read in the search for a whole save.
const listsTried = 20

// Choice is what is to be fetched.
type Choice struct {
	Slots   []cloud.Object
	Saves   []Save
	Refused []cloud.Refusal
	// Picked says that the query has named a hash or a node, so the bucket may have newer ones.
	Picked bool
	// Unlisted has the slots that are parts of a set, of which the bucket has no whole save.
	Unlisted []string
	Notes    []string // What was passed over, and why.
}

// Choose returns the newest match of each slot. For a slot in a set, that is the set's newest whole save.
func (q Query) Choose(ctx context.Context, bucket Bucket) (Choice, error) {
	m, err := q.match(ctx, bucket)
	if err != nil {
		return Choice{}, err
	}
	c := &chooser{bucket: bucket, Choice: Choice{Refused: m.Refused, Picked: m.hash != "" || q.Node != ""}}
	if q.Node == "" && m.hash == "" && len(m.Objects) > 0 {
		c.files.add(m.scope, m.Objects)
	}
	switch {
	case m.hash == "":
		err = c.newest(ctx, m)
	case len(m.Objects) > 0:
		err = c.withFile(ctx, m.Objects[0], m.Sets)
	default:
		err = c.byHash(ctx, m)
	}
	return c.Choice, err
}

// chooser makes one Choice.
type chooser struct {
	Choice
	bucket Bucket
	files  fileFinder
}

// isUnusable reports whether an error is about one save, so that another may still be whole.
func isUnusable(err error) bool {
	return errors.Is(err, cloud.ErrBadList) || errors.Is(err, errLacksFile)
}

func (c *chooser) passOver(list cloud.Object, why error) {
	c.Notes = append(c.Notes, fmt.Sprintf("passed over %s: %s", Source(list), why))
}

// newest goes through the lists from the newest on. A set's name can change, so a list that shares a file with a newer
// one is an older save of the same set.
func (c *chooser) newest(ctx context.Context, m match) error {
	lists := m.Sets
	slices.SortStableFunc(lists, func(a, b cloud.Object) int { return b.Time.Compare(a.Time) })
	left, seen := map[string]int{}, namedFiles{whole: map[string]namedFile{}, broken: map[string]bool{}}
	for _, list := range lists {
		left[list.Slot] = listsTried
	}
	for _, list := range lists {
		if left[list.Slot] == 0 {
			continue
		}
		left[list.Slot]--
		switch err := c.take(ctx, m, list, seen); {
		case err == nil:
			left[list.Slot] = 0
		case isUnusable(err):
			c.passOver(list, err)
		default:
			return fmt.Errorf("%s: %w", Source(list), err)
		}
	}
	slices.SortFunc(c.Saves, func(a, b Save) int { return strings.Compare(a.List.Slot, b.List.Slot) })
	c.placeSlots(newestOfEach(m.Objects), seen)
	return nil
}

// namedFiles has the files that the lists have named so far, by slot.Fold.
type namedFiles struct {
	whole  map[string]namedFile
	broken map[string]bool // Their save lacks a file.
}

type namedFile struct {
	cloud.SetFile
	list cloud.Object
}

// take adds a save, unless it is outside the scope or a newer one has replaced it.
func (c *chooser) take(ctx context.Context, m match, list cloud.Object, seen namedFiles) error {
	files, err := c.bucket.GetList(ctx, list)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(files, func(f cloud.SetFile) bool { return seen.whole[slot.Fold(f.Name)].Name != "" }) {
		return nil
	}
	if list.Slot == m.name || touches(files, m.scope) {
		save, err := c.files.find(ctx, c.bucket, list, files)
		if err != nil {
			for _, f := range files {
				seen.broken[slot.Fold(f.Name)] = true
			}
			return err
		}
		c.Saves = append(c.Saves, save)
	}
	for _, f := range files {
		seen.whole[slot.Fold(f.Name)] = namedFile{f, list}
	}
	return nil
}

// placeSlots keeps the slots that are saves in their own right. A part of a set that lies beside a chosen save is a
// file which that has removed, or one of a later save that is still on its way.
func (c *chooser) placeSlots(newest []cloud.Object, seen namedFiles) {
	dirs := map[string]bool{}
	for _, save := range c.Saves {
		for _, o := range save.Files {
			dirs[path.Dir(o.Slot)] = true
		}
	}
	for _, o := range newest {
		inSaveDir := func(s Save) bool { return !namedAfterFile(s.List) && replica.Within(s.List.Slot, o.Slot) }
		switch named, listed := seen.whole[slot.Fold(o.Slot)]; {
		case listed && !o.InSet && o.SHA256 != named.SHA256 && o.Time.After(named.list.Time):
			const note = "passed over %s: it was uploaded by itself after the last save of %s; --only fetches it"
			c.Notes = append(c.Notes, fmt.Sprintf(note, Source(o), named.list.Slot))
		case listed:
		case !o.InSet && !seen.broken[slot.Fold(o.Slot)]:
			c.Slots = append(c.Slots, o)
		case !dirs[path.Dir(o.Slot)] && !slices.ContainsFunc(c.Saves, inSaveDir):
			c.Unlisted = append(c.Unlisted, o.Slot)
		}
	}
}

// withFile chooses the save that brought one upload, which is among the first lists from its time on.
func (c *chooser) withFile(ctx context.Context, o cloud.Object, lists []cloud.Object) error {
	tried, broken := map[string]int{}, false
	for _, list := range lists {
		if list.Time.Before(o.Time) || tried[list.Slot] == listsTried {
			continue
		}
		tried[list.Slot]++
		files, err := c.bucket.GetList(ctx, list)
		if err == nil && !slices.Contains(files, cloud.SetFile{Name: o.Slot, SHA256: o.SHA256, Size: o.Size}) {
			continue
		}
		var save Save
		if err == nil {
			save, err = c.files.find(ctx, c.bucket, list, files)
		}
		if !isUnusable(err) {
			c.Saves = []Save{save}
			return err
		}
		c.passOver(list, err)
		broken = broken || errors.Is(err, errLacksFile)
	}
	if o.InSet || broken {
		c.Unlisted = []string{o.Slot}
	} else {
		c.Slots = []cloud.Object{o}
	}
	return nil
}

// byHash chooses the save whose list has a hash.
func (c *chooser) byHash(ctx context.Context, m match) error {
	lists, err := c.ofScope(ctx, m)
	if err != nil || len(lists) == 0 {
		return err
	}
	if err := checkOneHash(lists, m.hash); err != nil {
		return err
	}
	list := lists[len(lists)-1]
	files, err := c.bucket.GetList(ctx, list)
	if err != nil {
		return fmt.Errorf("%s: %w", Source(list), err)
	}
	save, err := c.files.find(ctx, c.bucket, list, files)
	if err != nil {
		return fmt.Errorf("%s is not whole: %w", Source(list), err)
	}
	c.Saves = []Save{save}
	return nil
}

// ofScope returns the matching lists of the sets that have a file in the scope. Where a set's name does not tell that,
// its newest list does.
func (c *chooser) ofScope(ctx context.Context, m match) ([]cloud.Object, error) {
	hasOtherHash := func(o cloud.Object) bool { return !strings.HasPrefix(o.SHA256.String(), m.hash) }
	lists, outside := slices.DeleteFunc(m.Sets, hasOtherHash), map[string]bool{}
	for _, list := range newestOfEach(lists) {
		if !namedAfterFile(list) || list.Slot == m.name || replica.Within(m.scope, list.Slot) {
			continue
		}
		files, err := c.bucket.GetList(ctx, list)
		if err != nil && !isUnusable(err) {
			return nil, err
		}
		outside[list.Slot] = !touches(files, m.scope)
	}
	return slices.DeleteFunc(lists, func(o cloud.Object) bool { return outside[o.Slot] }), nil
}

package cloud

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// A page has room for this many keys for each object that is looked for, so a small search gets small answers.
	keysPerObject = 20
	// A request is taken to cost as much as this many keys in an answer.
	keysPerRequest = 100
	// More objects than this are not looked for in one listing. Their groups are taken in random order, so checks
	// that are always stopped early still reach all of them in time.
	largestGroup = 5000
	// After its first few requests, a check leaves a gap before each.
	quickRequests = 20
	requestGap    = 50 * time.Millisecond
)

// Check is the cost and the result of one search for objects in the bucket.
type Check struct {
	Objects  int // The number that were looked for.
	Requests int
	Keys     int // The number in all the answers.
	Missing  []Object
}

// FindMissing calls missing for each object that the bucket lacks, as soon as that is certain. An object is there if
// a key has its slot, time, hash, NodeID and size. The name in Node may differ, since a node can be renamed.
// With no objects it still makes one request, to learn whether the bucket can be listed.
func (b *Bucket) FindMissing(ctx context.Context, objects []Object, missing func(Object)) (Check, error) {
	s := search{bucket: b, missing: missing, check: Check{Objects: len(objects)}}
	if len(objects) == 0 {
		_, err := s.list(ctx, b.config.root(), "", 1)
		return s.check, err
	}
	all := group{}
	for _, o := range objects {
		all[o.keyPrefix(b.config.root())] = o
	}
	err := s.find(ctx, all)
	return s.check, err
}

// search is one run of FindMissing.
type search struct {
	bucket  *Bucket
	missing func(Object)
	check   Check
}

// group holds the objects that have not been seen yet, by their keyPrefix.
type group map[string]Object

// find lists what a group's keys have in common, for as long as the pages hold enough of them. Where old versions
// crowd them out, it splits the group and lists under longer prefixes, down to one object's own.
//
// Only a listing that reaches its end proves an object missing. Nothing here relies on the order of keys or on
// start-after, because servers differ in both.
func (s *search) find(ctx context.Context, g group) error {
	if len(g) <= largestGroup {
		if err := s.scan(ctx, g); err != nil {
			return err
		}
	}
	for _, part := range g.split() {
		if err := s.find(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// scan removes from the group every object that it finds to be there, or to be missing.
func (s *search) scan(ctx context.Context, g group) error {
	// Some servers read a prefix as a path, in which a last part of "." would mean something else.
	prefix := strings.TrimRight(g.commonPrefix(), ".")
	size := min(fullPage, keysPerObject*len(g))
	alone := len(g) == 1
	for token := ""; len(g) > 0; {
		p, err := s.list(ctx, prefix, token, size)
		if err != nil {
			return err
		}
		found := g.removeListed(p)
		if p.next == "" {
			s.reportMissing(g)
			return nil
		}
		if !alone && found < max(2, len(p.objects)/keysPerRequest) {
			return nil
		}
		token = p.next
	}
	return nil
}

func (s *search) list(ctx context.Context, prefix, token string, size int) (page, error) {
	if s.check.Requests >= quickRequests {
		if err := sleep(ctx, requestGap); err != nil {
			return page{}, err
		}
	}
	p, err := s.bucket.listPage(ctx, prefix, token, size)
	s.check.Requests++
	s.check.Keys += len(p.objects)
	return p, err
}

func (s *search) reportMissing(g group) {
	for _, keyPrefix := range slices.Sorted(maps.Keys(g)) {
		s.check.Missing = append(s.check.Missing, g[keyPrefix])
		s.missing(g[keyPrefix])
	}
	clear(g)
}

// removeListed returns how many of the group's objects the page has.
func (g group) removeListed(p page) (found int) {
	for _, info := range p.objects {
		keyPrefix := info.Key[:strings.LastIndexByte(info.Key, '_')+1]
		if o, wanted := g[keyPrefix]; wanted && o.Size == info.Size {
			delete(g, keyPrefix)
			found++
		}
	}
	return found
}

// commonPrefix never ends in the middle of a character.
func (g group) commonPrefix() string {
	var common string
	for common = range g {
		break
	}
	for keyPrefix := range g {
		for !strings.HasPrefix(keyPrefix, common) {
			_, width := utf8.DecodeLastRuneInString(common)
			common = common[:len(common)-width]
		}
	}
	return common
}

// split divides the group by the first character in which its key prefixes differ.
func (g group) split() map[string]group {
	common := len(g.commonPrefix())
	parts := map[string]group{}
	for keyPrefix, o := range g {
		_, width := utf8.DecodeRuneInString(keyPrefix[common:])
		next := keyPrefix[common : common+width]
		if parts[next] == nil {
			parts[next] = group{}
		}
		parts[next][keyPrefix] = o
	}
	return parts
}

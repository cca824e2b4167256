// Package download finds uploads in a bucket and reads them back. It needs no node, and it writes no save: the caller
// decides what becomes of each download.
package download

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/replica"
)

// shortestHash is how many characters of a SHA-256 it takes to name an upload.
const shortestHash = 6

// ErrShortHash means that SLOT@HASH has too few characters of the hash.
var ErrShortHash = fmt.Errorf(
	`an upload is named by %d or more characters of its SHA-256, as "cloud list" shows it`, shortestHash)

// Bucket is what this package needs of a cloud.Bucket.
type Bucket interface {
	List(ctx context.Context, scope string) (cloud.Listing, error)
	Get(ctx context.Context, o cloud.Object) ([]byte, error)
	ListSets(ctx context.Context) (cloud.Listing, error)
	GetList(ctx context.Context, list cloud.Object) ([]cloud.SetFile, error)
}

// Query names some uploads.
type Query struct {
	Scope string // a slot, a set, a directory, SLOT@HASH, SET@HASH, or "" for all
	Node  string // the name or id of the node that uploaded them, or "" for any
}

// Find returns the uploads that match, and the saves of the sets that they may belong to.
func (q Query) Find(ctx context.Context, bucket Bucket) (cloud.Listing, error) {
	m, err := q.match(ctx, bucket)
	if err != nil {
		return cloud.Listing{}, err
	}
	if m.hash != "" && len(m.Objects) > 0 {
		m.Sets = nil
	}
	m.Sets, err = (&chooser{bucket: bucket}).ofScope(ctx, m)
	return m.Listing, err
}

// Newest returns the newest match of each slot, whether or not that is in a set.
func (q Query) Newest(ctx context.Context, bucket Bucket) (Choice, error) {
	listing, byHash, err := q.find(ctx, bucket)
	return Choice{Slots: newestOfEach(listing.Objects), Refused: listing.Refused, Picked: byHash || q.Node != ""}, err
}

func newestOfEach(objects []cloud.Object) (newest []cloud.Object) {
	for i, o := range objects {
		if i+1 == len(objects) || objects[i+1].Slot != o.Slot {
			newest = append(newest, o)
		}
	}
	return newest
}

// match is the uploads that a Query names, and the lists of every set that may have a file in its scope.
type match struct {
	cloud.Listing
	name  string // The scope, without a hash.
	scope string // The same, without api.SetSuffix.
	hash  string
}

func (q Query) match(ctx context.Context, bucket Bucket) (m match, err error) {
	var byHash bool
	if m.Listing, byHash, err = q.find(ctx, bucket); err != nil {
		return m, err
	}
	m.name = q.Scope
	if at := strings.LastIndexByte(q.Scope, '@'); byHash {
		m.name, m.hash = q.Scope[:at], strings.ToLower(q.Scope[at+1:])
	}
	m.scope = m.name
	if file, isSet := strings.CutSuffix(m.name, api.SetSuffix); isSet && len(m.Objects) == 0 {
		m.scope = file
	}
	if m.scope != "" {
		lists, err := bucket.ListSets(ctx)
		if err != nil {
			return m, err
		}
		m.Sets, m.Refused = lists.Sets, append(m.Refused, lists.Refused...)
	}
	m.Sets = slices.DeleteFunc(m.Sets, func(list cloud.Object) bool {
		mayHave := namedAfterFile(list) || replica.Within(m.scope, list.Slot) || replica.Within(list.Slot, m.scope)
		return !mayHave || !q.isBy(list)
	})
	return m, nil
}

func namedAfterFile(list cloud.Object) bool { return strings.HasSuffix(list.Slot, api.SetSuffix) }

// find reads the scope as SLOT@HASH only if no upload is within it.
func (q Query) find(ctx context.Context, bucket Bucket) (listing cloud.Listing, byHash bool, err error) {
	listing, err = q.list(ctx, bucket, q.Scope)
	at := strings.LastIndexByte(q.Scope, '@')
	if err != nil || len(listing.Objects) > 0 || at <= 0 || strings.Contains(q.Scope[at:], "/") {
		return listing, false, err
	}
	listing, err = q.findHash(ctx, bucket, q.Scope[:at], strings.ToLower(q.Scope[at+1:]))
	return listing, true, err
}

func (q Query) findHash(ctx context.Context, bucket Bucket, slot, hash string) (cloud.Listing, error) {
	if len(hash) < shortestHash {
		return cloud.Listing{}, ErrShortHash
	}
	listing, err := q.list(ctx, bucket, slot)
	found := slices.DeleteFunc(listing.Objects, func(o cloud.Object) bool {
		return o.Slot != slot || !strings.HasPrefix(o.SHA256.String(), hash)
	})
	if err != nil {
		return cloud.Listing{}, err
	}
	return cloud.Listing{Objects: found[max(0, len(found)-1):]}, checkOneHash(found, hash)
}

func checkOneHash(found []cloud.Object, hash string) error {
	if slices.ContainsFunc(found, func(o cloud.Object) bool { return o.SHA256 != found[0].SHA256 }) {
		return fmt.Errorf(`%s fits several uploads; give more of the SHA-256, from "cloud list --json"`, hash)
	}
	return nil
}

func (q Query) list(ctx context.Context, bucket Bucket, scope string) (cloud.Listing, error) {
	listing, err := bucket.List(ctx, scope)
	listing.Objects = slices.DeleteFunc(listing.Objects, func(o cloud.Object) bool { return !q.isBy(o) })
	return listing, err
}

// isBy reports whether an upload is from the node that is asked for.
func (q Query) isBy(o cloud.Object) bool {
	sameID := o.NodeID != "" && (strings.HasPrefix(o.NodeID, q.Node) || strings.HasPrefix(q.Node, o.NodeID))
	return q.Node == "" || strings.EqualFold(o.Node, q.Node) || sameID
}

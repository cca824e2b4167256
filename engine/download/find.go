// Package download finds uploads in a bucket and reads them back. It needs no node, and it writes no save: the caller
// decides what becomes of each download.
package download

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/cloud"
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
}

// Query names some uploads.
type Query struct {
	Scope string // a slot, a directory, SLOT@HASH, or "" for all
	Node  string // the name or id of the node that uploaded them, or "" for any
}

// Find returns the uploads that match, by slot and then oldest first.
func (q Query) Find(ctx context.Context, bucket Bucket) (cloud.Listing, error) {
	listing, _, err := q.find(ctx, bucket)
	return listing, err
}

// Newest returns the newest match of each slot. If picked is true, the query has named a hash or a node, so the
// bucket may have newer ones.
func (q Query) Newest(ctx context.Context, bucket Bucket) (newest cloud.Listing, picked bool, err error) {
	listing, byHash, err := q.find(ctx, bucket)
	for i, o := range listing.Objects {
		if i+1 == len(listing.Objects) || listing.Objects[i+1].Slot != o.Slot {
			newest.Objects = append(newest.Objects, o)
		}
	}
	newest.Refused = listing.Refused
	return newest, byHash || q.Node != "", err
}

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
	if slices.ContainsFunc(found, func(o cloud.Object) bool { return o.SHA256 != found[0].SHA256 }) {
		const advice = `give more of the SHA-256, from "cloud list --json"`
		return cloud.Listing{}, fmt.Errorf("%s fits several uploads; %s", hash, advice)
	}
	return cloud.Listing{Objects: found[max(0, len(found)-1):]}, err
}

func (q Query) list(ctx context.Context, bucket Bucket, scope string) (cloud.Listing, error) {
	listing, err := bucket.List(ctx, scope)
	listing.Objects = slices.DeleteFunc(listing.Objects, func(o cloud.Object) bool {
		sameID := o.NodeID != "" && (strings.HasPrefix(o.NodeID, q.Node) || strings.HasPrefix(q.Node, o.NodeID))
		return q.Node != "" && !strings.EqualFold(o.Node, q.Node) && !sameID
	})
	return listing, err
}

package download

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/cloud"
)

// ByHash turns a scope of NAME@-N or NAME@TIME into NAME@HASH, and leaves any other as it is. It counts the uploads,
// so that it also serves a machine that has no history.
func (q Query) ByHash(ctx context.Context, bucket Bucket) (Query, error) {
	at := strings.LastIndexByte(q.Scope, '@')
	if at <= 0 || !api.IsRelative(q.Scope[at+1:]) {
		return q, nil
	}
	if named, err := q.list(ctx, bucket, q.Scope); err != nil || len(named.Objects) > 0 {
		return q, err
	}
	name, ref := q.Scope[:at], q.Scope[at+1:]
	listing, err := Query{Scope: name, Node: q.Node}.Find(ctx, bucket)
	if err != nil {
		return q, err
	}
	isOther := func(o cloud.Object) bool { return o.Slot != name }
	uploads := slices.DeleteFunc(listing.Objects, isOther)
	if len(uploads) == 0 {
		uploads = slices.DeleteFunc(listing.Sets, isOther)
	}
	var history api.History
	for i, o := range uploads {
		history.Versions = append(history.Versions, api.Version{
			Version: i + 1, SHA256: o.SHA256, Time: o.Time, Saved: o.Time, Recorded: o.Time, InSlot: true,
		})
	}
	v, err := history.Find(ref)
	if err != nil { // Its message is about versions, which the bucket does not number.
		return q, fmt.Errorf(`%s has no upload at @%s; "savescope cloud list" shows the %d that it has`,
			name, ref, len(uploads))
	}
	q.Scope = name + "@" + v.SHA256.String()
	return q, nil
}

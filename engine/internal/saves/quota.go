package saves

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"savescope/engine/replica"
)

// leastCharge is what a slot counts as against a quota, however small: it bounds their number too.
const leastCharge = 64 << 10

// overQuota is a refusal that may end.
type overQuota struct{ reason string }

func (e overQuota) Error() string { return fmt.Sprintf("%v: %s", replica.ErrRefused, e.reason) }

func (overQuota) Unwrap() error { return replica.ErrObstacle }

// checkQuota refuses a tester's version that would take its files past the quota, or that its history has no room for.
func (t writer) checkQuota(v replica.Version) error {
	if v.Deleted {
		return nil
	}
	return t.checkQuotaFor(map[string]replica.Version{t.name: v})
}

// checkQuotaFor does so for the new versions of several slots, of which this is one.
func (t writer) checkQuotaFor(versions map[string]replica.Version) (err error) {
	tester := t.settings.TesterOf(t.name)
	if tester == "" {
		return nil
	}
	var files, kept int64
	for _, other := range t.index.Within(tester) {
		if v, replaced := versions[other.Name]; replaced && !v.Deleted {
			files += max(v.Size, leastCharge)
		} else if !replaced && !other.Removed() {
			files += max(other.Record.Disk.Stamp.Size, leastCharge)
		}
		kept += t.History.Usage(other.Name).Bytes
	}
	switch quota := t.settings.Quota; {
	case files > max(quota.Bytes, leastCharge) || versions[t.name].Size > quota.Bytes:
		err = overQuota{fmt.Sprintf("this tester's files would be past the collector's quota of %s", quota)}
	case kept > t.settings.HistoryBudget.Bytes+2*quota.Bytes: // Pruning has had its chance.
		size := humanize.Bytes(uint64(kept))
		err = overQuota{fmt.Sprintf("the collector has %s of this tester's history that it may not prune", size)}
	}
	t.result.Quotas = append(t.result.Quotas, QuotaCheck{Slot: t.name, Tester: tester, Refused: err != nil})
	return err
}

package memory

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

const mib = 1 << 20

// holding starts work that takes some memory, and holds it until the returned function is called.
func holding(t *testing.T, b *budget, size int64, granted func()) (finish func()) {
	done := make(chan struct{})
	go b.run(0, Optional, func(c *Claim) {
		if err := c.Take(size); err == nil {
			granted()
			<-done
		} else if !c.Yielded() {
			t.Error(err)
		}
	})
	synctest.Wait()
	return func() {
		close(done)
		synctest.Wait()
	}
}

func takes(b *budget, need Need, size int64) (err error) {
	b.run(0, need, func(c *Claim) { err = c.Take(size) })
	return err
}

func TestLargeWorkWaitsInOrderAndSmallWorkDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget()
		var order []int
		var finish []func()
		for i := range 4 {
			finish = append(finish, holding(t, b, 900*mib, func() { order = append(order, i) }))
		}
		for i := range finish {
			if want := []int{0, 1, 2, 3}[:i+1]; !slices.Equal(order, want) {
				t.Errorf("those that have had memory are %v, want %v", order, want)
			}
			for _, need := range []Need{Optional, Essential} { // were it to wait, the test would end as a deadlock
				if err := takes(b, need, 20*mib); err != nil {
					t.Error(err)
				}
			}
			finish[i]()
		}
	})
}

func TestWorkThatFitsTogetherGoesOnTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget()
		defer holding(t, b, 400*mib, func() {})()
		if err := takes(b, Optional, 400*mib); err != nil {
			t.Error(err)
		}
	})
}

func TestWorkThatGrowsNeitherDeadlocksNorPassesTheLimit(t *testing.T) {
	b := newBudget()
	var inUse atomic.Int64
	var group sync.WaitGroup
	for seed := range uint64(12) {
		group.Go(func() {
			steps, finished := 1+rand.New(rand.NewPCG(seed, 0)).IntN(15), false
			b.run(0, Optional, func(c *Claim) {
				defer func() { inUse.Add(-c.Taken()) }()
				for range steps {
					if c.Take(60*mib) != nil {
						return
					}
					if total := inUse.Add(60 * mib); total > DefaultLimit {
						t.Errorf("%d MiB are in use", total/mib)
					}
					runtime.Gosched()
				}
				finished = true
			})
			if !finished {
				t.Errorf("work of %d MiB was refused", 60*steps)
			}
		})
	}
	group.Wait()
	if b.working != 0 || b.serving != b.nextTurn {
		t.Errorf("%d bytes and %d turns are left over", b.working, b.nextTurn-b.serving)
	}
}

func TestAResultCountsWhileItIsInUse(t *testing.T) {
	b, tree := newBudget(), new([64]byte)
	b.run(0, Optional, func(c *Claim) {
		if err := c.Take(700 * mib); err != nil {
			t.Error(err)
		}
		Keep(c, tree, c.Taken())
	})
	if refusal, _ := errors.AsType[*Refusal](takes(b, Optional, 300*mib)); refusal == nil || !refusal.Crowded {
		t.Errorf("beside the result, more work got %v", refusal)
	}
	if err := takes(b, Essential, 300*mib); err != nil {
		t.Errorf("beside the result, a save could not be judged: %v", err)
	}
	runtime.KeepAlive(tree)
	if err := takes(b, Optional, 900*mib); err != nil {
		t.Errorf("once the result was out of use: %v", err)
	}
}

func TestWorkThatAlonePassesTheLimitIsRefused(t *testing.T) {
	const want = "it needs more memory than max_memory (1.0 GiB); raise that setting to decode it"
	if err := takes(newBudget(), Essential, DefaultLimit); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestTheCollectorFollowsARaisedSettingUnlessItIsSetByHand(t *testing.T) {
	before := debug.SetMemoryLimit(-1)
	t.Cleanup(func() {
		debug.SetMemoryLimit(before)
		collector.limit = math.MaxInt64
	})
	after := func(setting int64) int64 {
		Run(setting, Optional, func(*Claim) {})
		return debug.SetMemoryLimit(-1)
	}
	t.Setenv("GOMEMLIMIT", "5GiB")
	LimitGarbage()
	if got := after(8 << 30); got != before {
		t.Errorf("with $GOMEMLIMIT set, the limit became %d", got)
	}
	t.Setenv("GOMEMLIMIT", "")
	LimitGarbage()
	if low, high := after(mib), after(2<<30); low != 1088*mib || high != 2176*mib {
		t.Errorf("the limit is %d MiB, and then %d MiB", low/mib, high/mib)
	}
}

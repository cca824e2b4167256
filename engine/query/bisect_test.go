package query

import (
	"errors"
	"reflect"
	"testing"
)

// Every history of 8 versions is tried, with every choice of skipped ones, against a search from end to end.
func TestBisectAgreesWithTestingEveryVersion(t *testing.T) {
	versions := []int{2, 3, 5, 6, 7, 10, 11, 12}
	for breaksAt := range 14 {
		for skips := range 1 << len(versions) {
			trials := map[int]Trial{}
			var want Bisection
			for i, v := range versions {
				switch {
				case skips>>i&1 == 1:
					trials[v] = TrialSkipped
					if want.FirstBad == 0 {
						want.Skipped = append(want.Skipped, v)
					}
				case v < breaksAt:
					trials[v], want = TrialGood, Bisection{LastGood: v}
				default:
					trials[v] = TrialBad
					if want.FirstBad == 0 {
						want.FirstBad = v
					}
				}
			}
			got, err := Bisect(versions, func(v int) (Trial, error) {
				trial, untested := trials[v]
				if !untested {
					return 0, errors.New("a version is tested twice")
				}
				delete(trials, v)
				return trial, nil
			})
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("broken at %d, skipping %08b: got %v, %v; want %v", breaksAt, skips, got, err, want)
			}
		}
	}
}

func TestBisectHalvesAndStopsAtAnError(t *testing.T) {
	var versions []int
	for v := range 1000 {
		versions = append(versions, v+1)
	}
	runs := 0
	found, err := Bisect(versions, func(v int) (Trial, error) {
		runs++
		if v >= 617 {
			return TrialBad, nil
		}
		return TrialGood, nil
	})
	if err != nil || found.FirstBad != 617 || runs > 12 {
		t.Errorf("got %v, %v after %d runs", found, err, runs)
	}
	stop := errors.New("stop")
	if _, err := Bisect(versions, func(int) (Trial, error) { return TrialBad, stop }); !errors.Is(err, stop) {
		t.Errorf("the error is %v", err)
	}
}

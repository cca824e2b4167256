package query

import "slices"

// Trial is what a test says of one version.
type Trial uint8

// The results of a test.
const (
	TrialGood Trial = iota
	TrialBad
	TrialSkipped // the test cannot tell
)

// Bisection is where a test starts to fail. A version that was not found is 0.
type Bisection struct {
	LastGood int   // 0 if the oldest version that could be tested is bad
	FirstBad int   // 0 if the newest version that could be tested is good
	Skipped  []int // those between the two, any of which may be the first bad one
}

// Bisect finds a good version that is followed by a bad one, among version numbers in rising order. It tests both ends
// first, and no version twice. It stops at the test's first error.
func Bisect(versions []int, test func(version int) (Trial, error)) (Bisection, error) {
	var found Bisection
	open := slices.Clone(versions) // those between the two that have not been tested
	for len(open) > 0 {
		at := len(open) / 2
		if found.FirstBad == 0 {
			at = len(open) - 1
		} else if found.LastGood == 0 {
			at = 0
		}
		trial, err := test(open[at])
		if err != nil {
			return Bisection{}, err
		}
		switch trial {
		case TrialGood:
			found.LastGood, open = open[at], open[at+1:]
		case TrialBad:
			found.FirstBad, open = open[at], open[:at]
		case TrialSkipped:
			open = slices.Delete(open, at, at+1)
		}
	}
	for _, v := range versions {
		if v > found.LastGood && (found.FirstBad == 0 || v < found.FirstBad) {
			found.Skipped = append(found.Skipped, v)
		}
	}
	return found, nil
}

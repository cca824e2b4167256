package whole

import "time"

// DatabasePace is how often a database is recorded while its game commits without a pause.
const DatabasePace = 3 * time.Second

// DecideCommit decides whether it is time to judge a database that has changed. Every reading of one is a committed
// state, so the wait only keeps a game that commits at each frame from flooding the history. It uses s.Quiet and
// s.Waited alone.
func DecideCommit(s Observation, unjournaled bool) Decision {
	if unjournaled { // For however long: nothing else shows where its transaction ends.
		return Decision{Wait: ShortQuiet, Why: "SQLite has it locked, and keeps no journal that shows its last commit"}
	}
	if wait := min(ShortQuiet-s.Quiet, DatabasePace-s.Waited); wait > 0 {
		return Decision{Wait: wait, Why: "waiting for a pause between commits"}
	}
	return Decision{}
}

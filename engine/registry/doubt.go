package registry

import "fmt"

// Reason is why it is unsure whether a folder was moved. The values are stored.
type Reason string

// The reasons. Those that end in "Away" no longer apply once the node's own folder is back.
const (
	diskAway       Reason = "disk-away"
	partlyAway     Reason = "partly-away"
	namesAway      Reason = "names-away"
	severalAway    Reason = "several-away"
	formerFolder   Reason = "former-folder"
	takenPath      Reason = "taken-path"
	secondNode     Reason = "second-node"
	replacedByCopy Reason = "stand-in"
)

// reasons are sentences about the folder that may have been moved (1) and the node's recorded folder (2).
var reasons = map[Reason]string{
	diskAway:       "%[1]s holds the saves of %[2]s, which was moved, or is on a disk that is not mounted",
	partlyAway:     "%[1]s has some of the saves of %[2]s, which is gone",
	namesAway:      "%[1]s has files with the same names as the saves of %[2]s, which is gone",
	severalAway:    "%[1]s holds the saves of %[2]s, and of another folder that is gone too",
	formerFolder:   "%[1]s was the folder of the node that now has %[2]s",
	takenPath:      "%[1]s is like the folder that was at %[2]s, where another one is now",
	secondNode:     "%[1]s has a node of its own, but is also where %[2]s was moved to",
	replacedByCopy: "the folder that was at %[2]s is now at %[1]s, but its node stays with the saves that replaced it",
}

func (r Reason) endsWithReturn() bool {
	return r == diskAway || r == partlyAway || r == namesAway || r == severalAway
}

// Doubt is a move that may have happened. Only a person can tell.
type Doubt struct {
	Node   string `json:"node"` // the name of the state directory
	From   string `json:"from"` // the node's folder
	Reason Reason `json:"reason"`

	To     string `json:"-"` // where that may have been moved to
	Handle string `json:"-"` // names the node to Move
}

// String says what was found.
func (d Doubt) String() string { return fmt.Sprintf(reasons[d.Reason], d.To, d.From) }

// Lasts reports whether the doubt comes up at each use of the folder, until Move or Decline ends it.
func (d Doubt) Lasts() bool { return d.Reason != replacedByCopy }

package history

import (
	"cmp"
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Role is how a version came to be in a slot's history. The numbers are stored.
type Role uint8

// The roles.
const (
	InSlot    Role = iota // it was in the slot
	NotInSlot             // it never reached the slot here: a rival, or a peer's evidence
	Backup                // it was found in a .bak that the game made
)

// Entry is one version of a slot.
type Entry struct {
	Number  int             `cbor:"1,keyasint"`
	Time    int64           `cbor:"2,keyasint"` // when it was recorded here, in microseconds since 1970
	Role    Role            `cbor:"3,keyasint,omitempty"`
	Version replica.Version `cbor:"4,keyasint"`
	Delta   int             `cbor:"5,keyasint,omitempty"` // the encoded size of its change; if 0, Commit sets it
	Written bool            `cbor:"6,keyasint,omitempty"` // the node put it in the slot, as opposed to the game
	Marks   Marks           `cbor:"7,keyasint,omitzero"`

	Received bool `cbor:"8,keyasint,omitempty"` // it was written for a peer, as opposed to an operator

	// Save is the same for the versions of a set's files that are one save, and higher for each later save.
	// It is 0 for a version that was recorded by itself.
	Save int64 `cbor:"9,keyasint,omitempty"`
	// SaveNumber is that save's number among the set's versions, once pruning has left a gap before it.
	SaveNumber int `cbor:"10,keyasint,omitempty"`
	// BeganAlone says that the slot's first version was recorded by itself, once pruning has hidden that.
	BeganAlone bool `cbor:"11,keyasint,omitempty"`
}

// Good reports whether the version is an undamaged save that was in the slot.
func (e Entry) Good() bool { return e.Role == InSlot && e.Version.Damage == "" && !e.Version.Deleted }

// Sound reports whether the version is an undamaged save, whether or not it was ever in the slot.
func (e Entry) Sound() bool { return e.Version.Damage == "" && !e.Version.Deleted }

// Record is all that is stored about a slot besides its versions.
type Record struct {
	State  replica.State `cbor:"1,keyasint"`
	Last   int           `cbor:"2,keyasint"` // the highest version number
	Disk   Disk          `cbor:"3,keyasint,omitzero"`
	Good   Shape         `cbor:"4,keyasint,omitzero"` // of the last good content in the slot
	Backup Disk          `cbor:"5,keyasint,omitzero"` // the .bak, when it was last written or read
	Intent *Intent       `cbor:"6,keyasint,omitempty"`
	// Generation is the folder's when its head was last in the slot, or 0 once the slot has lost its ancestry.
	Generation int  `cbor:"7,keyasint,omitempty"`
	Flag       Flag `cbor:"8,keyasint,omitzero"`

	Received Received `cbor:"9,keyasint,omitzero"`
	// Spelling is the file's name, if that is now in another letter case or Unicode form than the slot's first.
	Spelling string `cbor:"10,keyasint,omitempty"`
	// CaseCollision is a second file whose name differs only in letter case or Unicode form. It may not be the same
	// save.
	CaseCollision string `cbor:"11,keyasint,omitempty"`

	Links    Links `cbor:"12,keyasint,omitzero"`
	LastSave int64 `cbor:"13,keyasint,omitempty"` // the highest Entry.Save
}

// Links are what has been learnt about the set that a slot belongs to. A link counts at both of its ends.
type Links struct {
	With  []string `cbor:"1,keyasint,omitempty"` // slots that it was saved with
	How   Learnt   `cbor:"2,keyasint,omitempty"`
	Apart bool     `cbor:"3,keyasint,omitempty"` // a peer has said that it belongs to no set
}

// Equal reports whether two are the same in every field.
func (l Links) Equal(other Links) bool {
	return slices.Equal(l.With, other.With) && l.How == other.How && l.Apart == other.Apart
}

// Learnt is the ways in which links were learnt, as bits. The numbers are stored.
type Learnt uint8

// The ways.
const (
	SeenTogether  Learnt = 1 << iota // the node saw the game write them
	FoundTogether                    // they were in one subfolder, with close times
	FromPeer
	Given // they were sent or restored as one save
)

// File returns the name of the slot's file.
func (r Record) File(slot string) string { return cmp.Or(r.Spelling, slot) }

// Received is a peer's version, for as long as it is the last good one that was in the slot.
type Received struct {
	Number int    `cbor:"1,keyasint"`
	Play   string `cbor:"2,keyasint,omitempty"` // the play during which it came, if a game was known to be running
}

// LostAncestry reports whether a new file in the slot, in this generation of the folder, may be another game
// than the head's.
func (r Record) LostAncestry(generation int) bool {
	return r.Generation != generation || r.Disk.Missing && !r.Disk.ByGame && !r.State.Head.Deleted
}

// LastReceived returns Received. The first release did not store that field, so for its records the head's origin
// decides.
func (r Record) LastReceived(self string) Received {
	head := r.State.Head
	fromPeer := head.Origin.ID != self && !head.Deleted
	if r.Received.Number == 0 && r.Disk.Hash == head.Hash && fromPeer && !r.State.HeadIsDirectSend() {
		return Received{Number: r.Disk.Number}
	}
	return r.Received
}

// StateIn returns the slot's state, with any change that may not be sent. The first release stored that only in Disk.
func (r Record) StateIn(settings replica.Settings, generation int) replica.State {
	s, d := r.State, r.Disk
	if settings.Mode.Passive() && s.Unsent.Hash.IsZero() && d.Present() && d.Damage == "" && d.Hash != s.Head.Hash {
		v := replica.Version{Hash: d.Hash, Size: d.Stamp.Size, Origin: settings.Self, Saved: d.Stamp.Modified / 1000}
		s.Unsent = replica.Unsent{Version: v, Unrelated: r.LostAncestry(generation)}
	}
	return s
}

// Disk is what a file contained when it was last read.
type Disk struct {
	Number  int           `cbor:"1,keyasint,omitempty"`
	Hash    envelope.Hash `cbor:"2,keyasint,omitzero"`
	Stamp   slot.Stamp    `cbor:"3,keyasint,omitzero"`
	Damage  string        `cbor:"4,keyasint,omitempty"`
	Missing bool          `cbor:"5,keyasint,omitempty"` // since then the file has gone
	ByGame  bool          `cbor:"6,keyasint,omitempty"` // the game deleted it, as a part of saving
	Shrunk  bool          `cbor:"7,keyasint,omitempty"` // its size is the only sign of its damage
	Held    bool          `cbor:"8,keyasint,omitempty"` // it is no head, since its set is not sound
	Written bool          `cbor:"9,keyasint,omitempty"` // the node put it there, as opposed to the game
}

// Present reports whether there was a file.
func (d Disk) Present() bool { return !d.Hash.IsZero() && !d.Missing }

// Shape is what the whole-save rule remembers of a good version.
type Shape struct {
	Hash   envelope.Hash `cbor:"1,keyasint,omitzero"`
	Size   int64         `cbor:"2,keyasint,omitempty"`
	Kind   string        `cbor:"3,keyasint,omitempty"` // its layers and format
	Proved bool          `cbor:"4,keyasint,omitempty"` // it proved itself complete
	Blank  bool          `cbor:"5,keyasint,omitempty"` // empty or all zeros
	Start  string        `cbor:"6,keyasint,omitempty"` // its first bytes, in hex
}

// Intent is a write that was begun. After a crash, it tells our own write from the game's.
type Intent struct {
	Version replica.Version `cbor:"1,keyasint"`
	State   replica.State   `cbor:"2,keyasint"`

	// These are for a write to a set, whose intents are fulfilled together or not at all.
	Save     int64 `cbor:"3,keyasint,omitempty"` // as in Entry
	FromPeer bool  `cbor:"4,keyasint,omitempty"`
	NoFile   bool  `cbor:"5,keyasint,omitempty"` // only the state changes
}

// InSet reports whether the intent, which may be nil, is part of a write to a set.
func (i *Intent) InSet() bool { return i != nil && i.Save != 0 }

// Meta is what is stored about the node as a whole.
type Meta struct {
	Folder     string `cbor:"1,keyasint"` // the directory's identity
	Generation int    `cbor:"2,keyasint"` // goes up when the folder is replaced, or starts with none of its slots
	Peers      []Peer `cbor:"3,keyasint,omitempty"`
	Outage     Outage `cbor:"4,keyasint,omitzero"`
}

// Outage is why uploads were failing when the node last tried one.
type Outage struct {
	Destination string `cbor:"1,keyasint"`
	Error       string `cbor:"2,keyasint"`
}

// Peer is a node that has connected.
type Peer struct {
	ID   string `cbor:"1,keyasint"`
	Name string `cbor:"2,keyasint"`
	Seen int64  `cbor:"3,keyasint"`           // microseconds since 1970
	Dir  string `cbor:"4,keyasint,omitempty"` // on a collector, where its slots are

	Address  string                      `cbor:"5,keyasint,omitempty"` // from which it last dialled this node
	Withheld map[string]replica.Withheld `cbor:"6,keyasint,omitempty"` // by slot: what was deleted before the two met
	Removed  bool                        `cbor:"7,keyasint,omitempty"` // it is no peer now, and would be met anew
}

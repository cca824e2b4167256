package history

// Marks are what has been said of a version on this node.
type Marks struct {
	Label     string   `cbor:"1,keyasint,omitempty"`
	Alerts    []string `cbor:"2,keyasint,omitempty"`
	Overwrote int      `cbor:"3,keyasint,omitempty"` // the version, written by the node, that the game saved its older state over
	Kept      bool     `cbor:"4,keyasint,omitempty"` // the next one has an alert, or overwrote it
}

// Keeps reports whether the marks keep their version from pruning.
func (m Marks) Keeps() bool { return m.Label != "" || len(m.Alerts) > 0 || m.Overwrote > 0 || m.Kept }

// Flag is the latest of a slot's marks that a person should know of.
type Flag struct {
	Number int    `cbor:"1,keyasint"`
	Text   string `cbor:"2,keyasint"`
}

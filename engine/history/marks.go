package history

// Marks are the label, the alerts and the other notes that this node has for a version.
type Marks struct {
	Label     string   `cbor:"1,keyasint,omitempty"`
	Alerts    []string `cbor:"2,keyasint,omitempty"`
	Overwrote int      `cbor:"3,keyasint,omitempty"` // a version of the node's that the game saved over
	Kept      bool     `cbor:"4,keyasint,omitempty"` // the next one has an alert, or overwrote it

	Reading Reading `cbor:"5,keyasint,omitzero"`
}

// Reading is what a version was found to be when it was recorded. It is zero if that was not stored.
type Reading struct {
	Kind   string `cbor:"1,keyasint"`           // its layers and format
	Fields bool   `cbor:"2,keyasint,omitempty"` // it is of a format that has fields, and can be read
	Gap    bool   `cbor:"3,keyasint,omitempty"` // a decoder or a limit stopped short of its end
}

// Keeps reports whether the marks keep their version from pruning.
func (m Marks) Keeps() bool { return m.Label != "" || len(m.Alerts) > 0 || m.Overwrote > 0 || m.Kept }

// Flag is the alerts of a slot that the user should see.
type Flag struct {
	// The latest marks about something that happened once, such as a change.
	Number int    `cbor:"1,keyasint"`
	Text   string `cbor:"2,keyasint"`

	Active  []ActiveAlert `cbor:"3,keyasint,omitempty"`
	Checked int           `cbor:"4,keyasint,omitempty"` // the version that Active is about
}

// ActiveAlert is an alert whose condition is still true.
type ActiveAlert struct {
	Alert string   `cbor:"1,keyasint"` // tells it from the others
	Since int      `cbor:"2,keyasint"` // the version with which it began
	Text  string   `cbor:"3,keyasint"`
	Paths []string `cbor:"4,keyasint,omitempty"` // the fields that it is about, where a save cannot tell that by itself
}

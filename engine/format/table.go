package format

import (
	"errors"
	"fmt"

	"savescope/engine/tree"
)

// format is one kind of payload.
type format struct {
	name string
	// read returns false, quickly, for a payload that is not of this format. It leaves one value in the
	// builder, or none if it could decode nothing. The builder is nil on the sync path, where no tree may be
	// built; the reading must be the same either way.
	read reader
	// edit returns the payload with the value at the end of a trail replaced, and no other byte changed.
	// It is nil for a format that cannot be edited.
	edit func(payload []byte, at tree.Trail, old *tree.Node, value string) ([]byte, error)
	// text is nil for a binary format.
	text *textForm
}

type reader func(payload []byte, b *builder) (reading, bool)

// textForm is what it takes to tell damage in a text format from a dialect that we lack.
type textForm struct {
	read    reader // the format's own, or one that also takes what a damaged file of the format may turn into
	closure func(src []byte) closure
	// leftover finds the tail of an earlier version, from an offset on, in a format that does not stop parsing there.
	leftover func(src, before []byte, own int) bool
}

var (
	jsonText = &textForm{read: readAnyJSON, closure: jsonClosure}
	xmlText  = &textForm{read: readXML, closure: xmlClosure}
	luaText  = &textForm{read: readLua, closure: luaClosure}
	iniText  = &textForm{read: readINI, closure: func([]byte) closure { return unclear }, leftover: iniLeftover}
)

// formats are tried in order: those with a signature first, and the guesses last.
var formats = []format{
	{"gvas", readGVAS, nil, nil},
	{"binaryformatter", readNRBF, nil, nil},
	{"json", readJSON, editJSON, jsonText},
	{"jsonl", readJSONLines, editJSONLines, jsonText},
	{"xml", readXML, editXML, xmlText},
	{"lua", readLua, nil, luaText},
	{"ini", readINI, nil, iniText},
	{"nbt", readNBT, nil, nil},
	{"godot", readVariant, nil, nil},
	{"cbor", readCBOR, nil, nil},
	{"msgpack", readMessagePack, nil, nil},
}

// reading is what a decoder makes of a payload.
type reading struct {
	proof Proof
	cause string
	at    int  // where it stopped; in a text format, an offset in the UTF-8
	early bool // it ran out of bytes. That is Broken only if the format is sure, and else Unparsed.
	ended bool // it came to its end, and other bytes follow
}

// stops reports whether there are bytes that the format does not account for.
func (r reading) stops() bool { return r.proof == Unparsed || r.ended }

// doubted returns the reading for a payload that may not be of the format. If it ends early, it is then damaged
// only where the slot's last version was of that format.
func (r reading) doubted() reading {
	if r.proof == Broken {
		r.proof = Unparsed
	}
	return r
}

// followed is the reading of a payload that has other bytes after its end.
func followed(format string, proof Proof, at int) reading {
	cause := fmt.Sprintf("%s has other bytes after its end, at byte %d", format, at)
	return reading{proof: proof, cause: cause, at: at, ended: true}
}

// Why a decoder stops.
var (
	errEarlyEnd = errors.New("it ends early")
	errSyntax   = errors.New("it stops parsing")
	errTooDeep  = fmt.Errorf("it is nested more than %d deep", tree.MaxDepth)
)

// stopped is the reading of a payload that is surely of a format, after its decoder ended with err at an offset.
func stopped(format string, err error, at, size int) reading {
	switch {
	case err == nil:
		return reading{proof: Whole}
	case errors.Is(err, errEarlyEnd):
		return reading{proof: Broken, cause: fmt.Sprintf("%s ends early at byte %d", format, size), at: at, early: true}
	case errors.Is(err, errSyntax):
		return reading{proof: Unparsed, cause: fmt.Sprintf("%s stops parsing at byte %d", format, at), at: at}
	}
	return reading{cause: err.Error()} // a limit of ours, or a feature that we lack: no damage
}

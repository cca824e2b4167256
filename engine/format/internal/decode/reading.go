package decode

import (
	"errors"
	"fmt"

	"savescope/engine/tree"
)

// Proof is what a file's own bytes say about whether it is complete.
type Proof uint8

// The proofs.
const (
	Opaque   Proof = iota // nothing
	Whole                 // it parses to its end, or a checksum holds
	Broken                // a format that is surely there ends early or fails its checksum
	Unparsed              // it has a format's signature but stops parsing, which is our gap and no damage
)

// Reader reads one format. It returns false, quickly, for a payload that is not of that format. It leaves one value
// in the Builder, or none if it could decode nothing. The Builder is nil on the sync path, where no tree may be built;
// the Reading must be the same either way.
type Reader func(payload []byte, b *Builder) (Reading, bool)

// Reading is what a Reader has found out about a payload.
type Reading struct {
	Proof Proof
	Cause string
	At    int  // where it stopped; in a text format, an offset in the UTF-8
	Early bool // it ran out of bytes. That is Broken only if the format is sure, and else Unparsed.
	Ended bool // it came to its end, and other bytes follow
	// Err is the error that the parser stopped with, for an editor to report. Not every format sets it.
	Err error
}

// Stops reports whether there are bytes that the format does not account for.
func (r Reading) Stops() bool { return r.Proof == Unparsed || r.Ended }

// Doubted returns the reading for a payload that may not be of the format. If it ends early, it is then damaged
// only where the slot's last version was of that format.
func (r Reading) Doubted() Reading {
	if r.Proof == Broken {
		r.Proof = Unparsed
	}
	return r
}

// Followed is the reading of a payload that has other bytes after its end.
func Followed(format string, proof Proof, at int) Reading {
	cause := fmt.Sprintf("%s has other bytes after its end, at byte %d", format, at)
	return Reading{Proof: proof, Cause: cause, At: at, Ended: true}
}

// Why a reader stops.
var (
	ErrEarlyEnd = errors.New("it ends early")
	ErrSyntax   = errors.New("it stops parsing")
	ErrTooDeep  = fmt.Errorf("it is nested more than %d deep", tree.MaxDepth)
)

// Stopped is the reading of a payload that is surely of a format, after its reader ended with err at an offset.
func Stopped(format string, err error, at, size int) Reading {
	switch {
	case err == nil:
		return Reading{Proof: Whole}
	case errors.Is(err, ErrEarlyEnd):
		return Reading{Proof: Broken, Cause: fmt.Sprintf("%s ends early at byte %d", format, size), At: at, Early: true}
	case errors.Is(err, ErrSyntax):
		return Reading{Proof: Unparsed, Cause: fmt.Sprintf("%s stops parsing at byte %d", format, at), At: at}
	}
	return Reading{Cause: err.Error()} // a limit of ours, or a feature that we lack: no damage
}

// End is the reading of a payload that is surely of a format, once its one value has been read.
// Zeros after the end prove nothing: they are also values, with which a half-written file may have been completed.
func End(format string, c *Cursor, b *Builder) Reading {
	if c.Err != nil || c.Left() == 0 {
		return Stopped(format, c.Err, c.At, len(c.Data))
	}
	addTrailing(b, c)
	return Followed(format, Unparsed, c.At)
}

// addTrailing shows what follows the root as one more of its children, so that no path changes.
func addTrailing(b *Builder, c *Cursor) {
	root := b.Last()
	if root == nil {
		return
	}
	if !root.Branch() {
		b.Close(tree.List, 0)
		addTrailing(b, c)
		return
	}
	trailing := tree.Node{Kind: tree.Bytes, Text: string(c.Data[c.At:])}
	b.Recorder().Set(&trailing, Span{From: c.At, To: len(c.Data)})
	if root.Kind == tree.Object {
		trailing.Key = "$trailing"
	}
	root.Children = append(root.Children, trailing)
}

package layer

import (
	"cmp"
	"errors"
	"fmt"

	"savescope/engine/memory"
)

const (
	// DefaultMaxPayload bounds what all the layers of a file unwrap to, together, unless Options say otherwise.
	DefaultMaxPayload = 512 << 20
	// DefaultMaxExpansion is how many times the size of its file a large payload may be, unless Options say otherwise.
	DefaultMaxExpansion = 200
	// anyExpansion is the size of payload up to which the size of its file does not matter.
	anyExpansion = 16 << 20
)

var errTooLarge error = &memory.Refusal{Setting: "max_payload_size", Reason: "the payload is past max_payload_size"}

// isRefusal reports whether a limit of ours is why a layer stays on.
func isRefusal(err error) bool { return errors.As(err, new(*memory.Refusal)) }

// PayloadLimit returns MaxPayload, or its default.
func (o Options) PayloadLimit() int64 { return cmp.Or(o.MaxPayload, DefaultMaxPayload) }

// PayloadLimitFor returns the most that a file of some size may unwrap to.
func (o Options) PayloadLimitFor(size int64) int64 {
	times, limit := int64(o.expansion()), o.PayloadLimit()
	if size > limit/times {
		return limit
	}
	return min(limit, max(anyExpansion, size*times))
}

func (o Options) expansion() int { return max(1, cmp.Or(o.MaxExpansion, DefaultMaxExpansion)) }

// Within does the work on one file inside the process's budget of memory, and gives it the Options to do it with.
// The work may be called twice, as memory.Run explains. Options that came from Within carry on the same work.
func (o Options) Within(file []byte, work func(Options)) {
	if o.claim != nil {
		work(o)
		return
	}
	need := memory.Optional
	if o.ProofOnly {
		need = memory.Essential
	}
	o.maxExpanded = o.PayloadLimitFor(int64(len(file)))
	memory.Run(o.MaxMemory, need, func(c *memory.Claim) {
		o.claim = c
		work(o)
	})
}

// Claim returns the memory of the work that Within gave these Options to.
func (o Options) Claim() *memory.Claim { return o.claim }

// After returns the Options for the rest of a file, of which so many bytes have been unwrapped already.
func (o Options) After(size int64) Options {
	o.MaxPayload = max(1, o.PayloadLimit()-size)
	if o.maxExpanded > 0 {
		o.maxExpanded = max(1, o.maxExpanded-size)
	}
	return o
}

// mayExpandTo checks the size of a decompressor's output against MaxExpansion.
func (o Options) mayExpandTo(size int64) error {
	if o.maxExpanded == 0 || size <= o.maxExpanded {
		return nil
	}
	reason := fmt.Sprintf("it unwraps to more than %d times its size, which is past max_expansion", o.expansion())
	return &memory.Refusal{Setting: "max_expansion", Reason: reason}
}

// takeCopies is called before making so many copies of something.
func (o Options) takeCopies(copies, size int) error {
	if !o.claim.AllowsBlock(int64(size)) {
		return o.claim.TooMuch()
	}
	return o.claim.Take(int64(copies) * int64(size))
}

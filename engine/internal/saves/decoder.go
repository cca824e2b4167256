package saves

import (
	"fmt"
	"slices"

	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/history"
)

// cutByDecoder is the cause of the damage that a studio's decoder has found.
const cutByDecoder = "its decoder says that it is cut short"

// CutShortFunc runs a Decoder's program on some content of a slot. An error means that the program gave no answer.
type CutShortFunc func(d config.Decoder, slot string, data []byte) (bool, error)

// decoderAnswer is what a slot's decoder said last. A file is read several times while it waits for quiet, and the
// program is run only for the first.
type decoderAnswer struct {
	command []string
	content envelope.Hash
	cut     bool
}

// cutShort reports whether the slot has a decoder, and that says that some content is cut short.
func (j judge) cutShort(data []byte) bool {
	d, _ := j.settings.DecoderFor(j.name)
	if len(d.Command) == 0 || j.askDecoder == nil || j.settings.NeverDamaged(j.name) {
		return false
	}
	hash := envelope.Sum(data)
	if j.answer.content == hash && slices.Equal(j.answer.command, d.Command) {
		return j.answer.cut
	}
	cut, err := j.askDecoder(d, j.name, data)
	if err != nil {
		j.warn(fmt.Errorf(`%w, so it is not known whether the save is cut short; "savescope inspect" says more`, err))
		cut = heldByDecoder(j.record, hash) // A failure neither starts a hold nor ends one.
	}
	*j.answer = decoderAnswer{d.Command, hash, cut}
	return cut
}

func heldByDecoder(r history.Record, content envelope.Hash) bool {
	return r.Disk.Hash == content && r.Disk.Damage == cutByDecoder
}

package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"

	"savescope/engine/config"
	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/memory"
)

// decoding is how a studio's program has read a save.
type decoding struct {
	decoder, encoder program
	printed          format.Document // the decoder's JSON
}

// decode gives the save the tree that a studio's program makes of it. A failure of that program marks the save as
// damaged only if it says that the save is cut short.
func (s *Save) decode(decoder, encoder program) {
	printed, err := decoder.decode(s.Data, s.options)
	s.decoding = &decoding{decoder, encoder, printed}
	s.Decoder, s.Tree, s.Locked = decoder.command[0], printed.Tree, false
	s.Refusal, _ = errors.AsType[*memory.Refusal](err)
	s.Failure, _ = errors.AsType[*ProgramError](err)
	switch {
	case s.Refusal != nil:
		s.Cause = fmt.Sprintf("what the decoder %s printed is too large: %v", s.Decoder, s.Refusal)
	case s.Failure != nil && s.Failure.exitCode() == CutShortCode:
		s.Failure.cutShort = true
		s.Proof, s.Cause = format.Broken, err.Error()
	case err != nil:
		s.Cause = err.Error()
	default:
		s.Format, s.Cause = "decoder", ""
	}
}

// decode returns the JSON that the program prints for a save.
func (p program) decode(save []byte, opts layer.Options) (doc format.Document, err error) {
	var output []byte
	opts.Within(save, func(opts layer.Options) {
		if output, err = p.output(save, nil, opts); err == nil {
			doc = format.Open(output, opts)
		}
	})
	switch {
	case err != nil:
		return format.Document{}, err
	case doc.Refusal != nil:
		return format.Document{}, doc.Refusal
	case doc.IsJSON() && doc.Cause == "":
		return doc, nil
	}
	err = fmt.Errorf("it printed %.40q, which is not a JSON object or list", output)
	if doc.IsJSON() {
		err = fmt.Errorf("%w (%s)", err, doc.Cause)
	}
	return format.Document{}, p.failure(err, "")
}

// IsCutShort asks a Decoder's program whether some content of a slot is cut short. It builds no tree, and its error
// has nothing that the program printed, since that may be from an encrypted save.
func IsCutShort(d config.Decoder, slot string, data []byte) (bool, error) {
	decoder, _ := programsOf(d, slot)
	failure := decoder.run(context.Background(), data, nil, io.Discard)
	switch {
	case failure == nil:
		return false, nil
	case failure.exitCode() == CutShortCode:
		return true, nil
	}
	return false, decoder.failure(failure.Err, "")
}

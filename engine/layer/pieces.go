package layer

import (
	"slices"

	"savescope/engine/internal/exactflate"
)

// piece is a deflate stream somewhere in a file.
type piece struct {
	start, end int
	content    []byte
	guess      exactflate.Params // what its header suggests
}

// findParams finds the settings that make the piece. If they are those of the previous version, it checks only its
// start.
func (p piece) findParams(file []byte, previous exactflate.Params, hasPrevious bool) (exactflate.Params, bool) {
	stream := file[p.start:p.end]
	if hasPrevious && len(p.content) > alwaysChecked && exactflate.Likely(stream, p.content, previous) {
		return previous, true
	}
	return exactflate.Find(stream, p.content, p.guess)
}

// setting is how a piece is put back. The zero value leaves it as it is.
type setting struct {
	params   exactflate.Params
	inflated bool
}

// appendSettings writes each run of equal settings once, as a count and the settings or a 0.
func appendSettings(note []byte, settings []setting) []byte {
	for len(settings) > 0 {
		count := 1
		for count < len(settings) && settings[count] == settings[0] {
			count++
		}
		note = appendNumber(note, count)
		if settings[0].inflated {
			note = appendParams(note, settings[0].params)
		} else {
			note = append(note, 0)
		}
		settings = settings[count:]
	}
	return note
}

func readSettings(note []byte) (settings []setting, err error) {
	for r := (noteReader{rest: note}); len(r.rest) > 0; {
		var s setting
		count := r.number(maxMembers - len(settings))
		s.params, s.inflated = r.params()
		if r.failed {
			return nil, errRecipe
		}
		settings = append(settings, slices.Repeat([]setting{s}, count)...)
	}
	return settings, nil
}

// splitPieces takes pieces that are in order and do not overlap. It returns false if it can make none of them.
func splitPieces(file []byte, pieces []piece, like []byte, opts Options) (payload, note []byte, ok bool) {
	previous, _ := readSettings(like) // a bad hint is no hint
	settings := make([]setting, len(pieces))
	var last setting
	for i, p := range pieces {
		var hint setting
		if i < len(previous) {
			hint = previous[i]
		}
		if last.inflated && last.params.WindowBits == p.guess.WindowBits {
			p.guess = last.params
		}
		if params, found := p.findParams(file, hint.params, hint.inflated); found {
			settings[i] = setting{params, true}
			last = settings[i]
		}
	}
	if !last.inflated {
		return nil, nil, false
	}
	payload, err := layOut(file, pieces, settings, opts)
	return payload, appendSettings(nil, settings), err == nil
}

// peelPieces leaves the pieces that the note leaves, so that an unchanged one is the same in both payloads.
func peelPieces(file []byte, pieces []piece, note []byte, opts Options) ([]byte, error) {
	settings, err := readSettings(note)
	if err != nil {
		return nil, err
	}
	return layOut(file, pieces, settings, opts)
}

// layOut writes, for each piece, the bytes before it and its content, each after its length; and then the rest.
// The lengths are here and not in the note, since here only those that change are sent.
func layOut(file []byte, pieces []piece, settings []setting, opts Options) ([]byte, error) {
	size := len(file)
	for _, p := range pieces {
		size += len(p.content) - (p.end - p.start) + 8
	}
	if err := opts.takeCopies(1, size); err != nil {
		return nil, err
	}
	payload, at := make([]byte, 0, size), 0
	for i, p := range pieces {
		if i < len(settings) && !settings[i].inflated {
			p.content = file[p.start:p.end]
		}
		payload, at = appendField(appendField(payload, file[at:p.start]), p.content), p.end
	}
	return append(payload, file[at:]...), nil
}

func joinPieces(note, payload []byte, opts Options) (file []byte, err error) {
	settings, err := readSettings(note)
	if err != nil {
		return nil, err
	}
	if err := opts.takeCopies(2, len(payload)); err != nil {
		return nil, err
	}
	r := noteReader{rest: payload}
	for _, s := range settings {
		file = append(file, r.bytes(r.number(len(r.rest)))...)
		content := r.bytes(r.number(len(r.rest)))
		if r.failed {
			return nil, errRecipe
		}
		if !s.inflated {
			file = append(file, content...)
		} else if file, err = exactflate.Append(file, content, s.params); err != nil {
			return nil, err
		}
		if int64(len(file)) > opts.MaxPayload {
			return nil, errTooLarge
		}
	}
	return append(file, r.rest...), nil
}

package layer

import "fmt"

// unwrapBinaryLength takes off a length that fits exactly, before a binary format or another layer. Godot's store_var
// starts with such a length of its own, so a file that is recognised as it stands keeps it.
func unwrapBinaryLength(data []byte, opts Options) (unwrapped, error) {
	if isText(data) {
		return unwrapped{}, errOther
	}
	fault := errOther
	for _, style := range binaryStyles {
		stated, width := style.read(data)
		if width <= 0 || stated >= maxStated {
			continue
		}
		rest := data[width:]
		if stated == uint64(len(rest)) && !opts.Recognise(data) {
			return unwrapped{payload: rest, borrowed: true, guessed: true, proved: true, wrap: style.wrap}, nil
		}
		tooShort := stated > uint64(len(rest)) && (style == sevenBits || !fitsEitherWay(data))
		if tooShort && !isText(rest) && (hasSignature(rest) || opts.Recognise(head(rest))) {
			const cause = "it ends early, after %d of the %d bytes that its length states"
			fault = &BrokenError{fmt.Sprintf(cause, len(rest), stated)}
		}
	}
	// A number that is too large may be no length, so only an earlier version can show that this is damage.
	return unwrapped{guessed: true}, fault
}

// fitsEitherWay reports whether 32 bits of length fit in one of the byte orders, as they do before an old tail.
func fitsEitherWay(data []byte) bool {
	little, width := littleEndian.read(data)
	big, _ := bigEndian.read(data)
	return min(little, big) <= uint64(len(data)-width)
}

// unwrapLetterLength takes a length off Base64 that is so short that the length is itself a character.
func unwrapLetterLength(data []byte, _ Options) (unwrapped, error) {
	stated, width := sevenBits.read(data)
	if width != 1 || stated != uint64(len(data)-1) || isNoDigit(data[len(data)-1]) {
		return unwrapped{}, errOther
	}
	return unwrapped{payload: data[1:], borrowed: true, guessed: true, proved: true, wrap: sevenBits.wrap}, nil
}

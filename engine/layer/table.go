package layer

import "slices"

// layers are tried in order: those with a signature first, and the guesses last.
// The numbers of the recipes are a part of the wire protocol, and must never change.
var layers = []layer{
	{name: "aes", cipher: true, unwrap: unwrapEncrypted, recipe: &recipeFuncs{
		number: 0, needsPassword: true, slowKey: true, join: joinSealed,
	}},
	{name: "hmac", unwrap: unwrapAuthenticated, recipe: &recipeFuncs{
		number: 1, needsPassword: true, slowKey: true, join: joinSealed,
	}},
	{name: "gzip", unwrap: unwrapGzip, recipe: gzipFraming.recipe(2)},
	{name: "zstd", unwrap: unwrapZstd},
	{name: "lz4", unwrap: unwrapLZ4Frames},
	{name: "zip", unwrap: unwrapZip, recipe: &recipeFuncs{
		number: 3, split: splitZip, checked: true, peel: peelZip, join: joinPieces,
	}},
	{name: "paradox-header", unwrap: unwrapParadox, over: "zip"},
	{name: "godot-compressed", unwrap: unwrapGodotCompressed, recipe: &recipeFuncs{
		number: 4, split: splitGodotCompressed, join: joinGodotCompressed,
	}},
	{name: "godot-encrypted", cipher: true, unwrap: unwrapGodotEncrypted, recipe: &recipeFuncs{
		number: 5, needsPassword: true, join: joinGodotEncrypted,
	}},
	{name: "lz4", unwrap: unwrapPackedLZ4, weakSignature: true},
	{name: LengthName, unwrap: unwrapLength},
	{name: LengthName, unwrap: unwrapLetterLength, over: "base64"},
	// This comes before zlib, as which it would look corrupt.
	{name: "utf8-bytes", unwrap: unwrapUTF8Bytes, over: "zlib", recipe: &recipeFuncs{number: 6, join: joinUTF8Bytes}},
	{name: "zlib", unwrap: unwrapZlib, weakSignature: true, recipe: zlibFraming.recipe(7)},
	{name: "lz4", unwrap: unwrapSizedLZ4, weakSignature: true},
	// This comes before those that would join its lines into one text.
	{name: PartsName, unwrap: unwrapBase64Parts},
	{name: "lz-string", unwrap: unwrapLZString, readsDigits: true, recipe: &recipeFuncs{
		number: 8, split: splitLZString, checked: true, join: joinLZString,
	}},
	{name: "base64", unwrap: unwrapBase64, readsDigits: true, recipe: &recipeFuncs{number: 9, join: joinBase64}},
	// This comes before header, as which the start of a stored block would pass.
	{name: "deflate", unwrap: unwrapDeflate, recipe: noFraming.recipe(10)},
	digestLayer, // This comes before the layers that take a game's own header, as which it would pass.
	// This comes after the layers that may store its blocks as they are, and before header, as which it would pass.
	{name: "unreal-chunks", unwrap: unwrapUnreal},
	{name: "header", unwrap: unwrapHeader, over: "zlib", recipe: &recipeFuncs{
		number: 11, split: splitHeader, checked: true, peel: peelHeader, join: joinHeader,
	}},
	{name: LengthName, unwrap: unwrapSizeHeader, weakSignature: true},
	{name: LengthName, unwrap: unwrapBinaryLength, weakSignature: true},
	{name: "aes", cipher: true, unwrap: unwrapEasySave, recipe: &recipeFuncs{
		number: 12, needsPassword: true, peel: peelEasySave, join: joinEasySave,
	}},
	{name: xorName, cipher: true, unwrap: unwrapXORChars},
	{name: xorName, cipher: true, unwrap: unwrapXORBytes},
	{name: xorName, cipher: true, unwrap: unwrapXORUnaided, weakSignature: true},
}

// layer is one kind of wrapping.
type layer struct {
	name string
	// cipher says that it encrypts what is under it.
	cipher bool
	// unwrap returns errOther for data that is not this layer's, and a *BrokenError only when it is sure or
	// has set guessed. Its MaxPayload is what the layers above have left, and may be 0. It asks the claim before it
	// allocates much, and need not give anything back.
	unwrap func(data []byte, opts Options) (unwrapped, error)
	// over names the layer that must lie directly under this one, if any must.
	over string
	// weakSignature says that data which starts as this layer does, and is broken, makes a Suspect.
	weakSignature bool
	// readsDigits says that it would take a digest in hex, before it or after it, for more of its own text.
	readsDigits bool
	// recipe is nil if the layer cannot be put back byte for byte.
	recipe *recipeFuncs
}

// recipeFuncs take a layer off and put it back exactly, so that a save travels as a diff of what is under the layer.
// A note is the layer's part of a recipe: all that it takes, besides the payload, to make the same bytes again.
type recipeFuncs struct {
	number        int // names the layer in a recipe; below 1<<numberBits
	needsPassword bool
	slowKey       bool // its key may take seconds to stretch, so a recipe has at most one such layer

	// split returns false for data that is not this layer's. like is the note of the previous version, or nil.
	// If split is nil, the layer's unwrap gives the payload and the note.
	split func(data []byte, opts Options, like []byte) (payload, note []byte, ok bool)
	// checked says that split has itself made sure that join gives the data back.
	checked bool
	// peel gives the payload that split would, from any data that has the layer. If it is nil, unwrap does that.
	peel func(data, note []byte, opts Options) ([]byte, error)
	join func(note, payload []byte, opts Options) ([]byte, error)
}

// IsCipher reports whether one of Names is that of a layer which encrypts.
func IsCipher(name string) bool {
	return slices.ContainsFunc(layers, func(l layer) bool { return l.name == name && l.cipher })
}

// layerNumbered returns nil for a number that no recipe of this release has.
func layerNumbered(number int) *layer {
	for i := range layers {
		if recipe := layers[i].recipe; recipe != nil && recipe.number == number {
			return &layers[i]
		}
	}
	return nil
}

func (l *layer) split(data []byte, opts Options, like []byte) (payload, note []byte, ok bool) {
	if l.recipe.split != nil {
		return l.recipe.split(data, opts, like)
	}
	inner, err := l.unwrap(data, opts)
	believable := !inner.guessed || len(inner.payload) >= minEvidence
	return inner.payload, inner.note, err == nil && inner.wrap != nil && believable
}

func (l *layer) peel(data, note []byte, opts Options) ([]byte, error) {
	if l.recipe.peel != nil {
		return l.recipe.peel(data, note, opts)
	}
	inner, err := l.unwrap(data, opts)
	return inner.payload, err
}

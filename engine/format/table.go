package format

import (
	"slices"

	"savescope/engine/format/cborfmt"
	"savescope/engine/format/defold"
	"savescope/engine/format/godotres"
	"savescope/engine/format/gvas"
	"savescope/engine/format/ini"
	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/jsonfmt"
	"savescope/engine/format/lines"
	"savescope/engine/format/lua"
	"savescope/engine/format/marshal"
	"savescope/engine/format/msgpackfmt"
	"savescope/engine/format/nbtfmt"
	"savescope/engine/format/nrbf"
	"savescope/engine/format/outline"
	"savescope/engine/format/paradox"
	"savescope/engine/format/pickle"
	"savescope/engine/format/plist"
	"savescope/engine/format/prefs"
	"savescope/engine/format/reg"
	"savescope/engine/format/ron"
	"savescope/engine/format/sqlitefmt"
	"savescope/engine/format/tomlfmt"
	"savescope/engine/format/variant"
	"savescope/engine/format/xmlfmt"
	"savescope/engine/format/yamlfmt"
	"savescope/engine/tree"
)

// formats are tried in order: those with a signature first, and the guesses last.
var formats = []row{
	// In GVAS a string may double as UTF-8, and is decoded on each pass over the payload.
	{name: "gvas", read: gvas.Read, cost: decode.Cost{Copies: 8, Stacks: 1}, editor: gvas.Editor()},
	{name: "defold", read: defold.Read, cost: rearranging, editor: defold.Editor},
	{name: "binaryformatter", read: nrbf.Read, cost: rearranging, editor: nrbf.Editor},
	{name: "marshal", read: marshal.Read, cost: copyingStrings, editor: marshal.Editor},
	{name: "pickle", read: pickle.Read, cost: copyingStrings, editor: pickle.Editor, noSpans: true},
	{name: "godot-resource", read: godotres.Read, cost: rearranging, editor: godotres.Editor},
	{name: "bplist", read: plist.ReadBinary, cost: sharingText, editor: plist.BinaryEditor},
	{
		name: "json", read: jsonfmt.Read, cost: sharingText, text: jsonText,
		editor: jsonfmt.Editor, firstValue: jsonfmt.FirstValue,
		skimmer:      jsonfmt.NewSkimmer,
		nanSpellings: []string{"NaN", "nan", "NAN", "Nan", "1.#"},
		nestsBody:    true,
	},
	{
		name: "jsonl", read: jsonfmt.ReadLines, cost: sharingText, text: jsonText,
		editor: jsonfmt.LinesEditor, outline: jsonfmt.OutlineLines,
	},
	// These are XML too. They leave a file that is cut to the reader of any XML.
	{name: "unity-prefs", read: prefs.ReadLinux, cost: rearranging, text: xmlText, editor: prefs.Editor},
	{name: "android-prefs", read: prefs.ReadAndroid, cost: rearranging, text: xmlText, editor: prefs.Editor},
	{name: "plist", read: plist.ReadXML, cost: rearranging, text: xmlText, editor: plist.XMLEditor},
	{
		name: "xml", read: xmlfmt.Read, cost: rearranging, text: xmlText,
		mistake: xmlMistake,
		editor:  xmlfmt.Editor, firstValue: xmlfmt.FirstValue,
	},
	{
		name: "sqlite", read: sqlitefmt.Read, cost: decode.Cost{Stacks: 1}, // it pays for each string as it copies it
		working: sqlitefmt.WorkingMemory, noSpans: true, editor: sqlitefmt.Editor,
	},
	{
		name: "lua", read: lua.Read, cost: rearranging, text: &textForm{read: lua.Read, closure: lua.Closure},
		editor: lua.Editor, nestsBody: true,
	},
	{
		name: "reg", read: reg.Read, cost: decode.Cost{Copies: 8, Stacks: 1}, // Windows-1252 may triple as UTF-8
		text: &textForm{read: reg.Read, closure: reg.Closure}, editor: reg.Editor,
	},
	{
		name: "paradox", read: paradox.Read, cost: decode.Cost{Copies: 8, Stacks: 3}, // so may this
		text: &textForm{read: paradox.Read, closure: paradox.Closure, lenient: true}, editor: paradox.Editor,
	},
	{
		name: "ron", read: ron.Read, cost: rearranging, text: &textForm{read: ron.Read, closure: ron.Closure},
		editor: ron.Editor,
	},
	{
		name: "godot-text", read: ini.ReadValues, cost: rearranging, editor: ini.ValuesEditor,
		text: &textForm{read: ini.ReadValues, closure: ini.Closure},
	},
	{
		name: "toml", read: tomlfmt.Read, cost: rearranging, editor: tomlfmt.Editor,
		mistake: tomlMistake,
		// Damaged TOML reads as INI, whose rules find the damage.
		text: &textForm{read: ini.Read, closure: ini.Closure, hasOldTail: tomlHasOldTail, lenient: true},
	},
	{
		name: "ini", read: ini.Read, cost: rearranging, editor: ini.Editor,
		text: &textForm{read: ini.Read, closure: ini.Closure, hasOldTail: ini.HasOldTail, lenient: true},
	},
	{name: "nbt", read: nbtfmt.Read, cost: copyingStrings, editor: nbtfmt.Editor},
	{name: "godot", read: variant.Read, cost: rearranging, editor: variant.Editor},
	{name: "cbor", read: cborfmt.Reader(msgpackfmt.Grammar()), cost: copyingStrings, editor: cborfmt.Editor},
	{name: "msgpack", read: msgpackfmt.Reader(cborfmt.Grammar()), cost: copyingStrings, editor: msgpackfmt.Editor},
}

// fallbacks are tried for a tree if no format claims a payload. They prove nothing, so the sync path never reads them:
// to Check, such a payload is Binary. The last one takes any text.
var fallbacks = []row{
	{
		name: "yaml", read: yamlfmt.Read, cost: rearranging, working: yamlfmt.WorkingMemory, editor: yamlfmt.Editor,
		mistake:      yamlMistake,
		nanSpellings: []string{".nan", ".NaN", ".NAN"},
	},
	{name: "text", read: lines.Read, cost: copyingStrings, editor: lines.Editor},
}

func tomlHasOldTail(src, before []byte, own int) bool {
	return ini.HasOldTail(src, before, own) && !tomlfmt.RulesOutOldTail(src, own)
}

var jsonText = &textForm{read: jsonfmt.ReadAny, closure: jsonfmt.Closure, json: true}

var xmlText = &textForm{read: xmlfmt.Read, closure: xmlfmt.Closure}

// The usual costs of a reader.
var (
	sharingText    = decode.Cost{Copies: 1, Stacks: 1} // the tree's strings are parts of one copy of the payload
	copyingStrings = decode.Cost{Copies: 3, Stacks: 1} // each string is copied, and may be converted
	rearranging    = decode.Cost{Copies: 4, Stacks: 3} // values are also grouped or sorted after they are read
)

// row is one format, and all that it can do. Only name, read and cost are needed.
type row struct {
	name string
	read decode.Reader
	cost decode.Cost
	text *textForm // nil for a binary format

	// working returns the memory that the reader takes for a payload even when it builds no tree.
	working func(payload []byte) int64
	// noSpans says that the reader does not know where in the payload its values are.
	noSpans bool

	// editor makes the format editable and mergeable, or says why it is not.
	editor edit.Editor
	// skimmer lets a query build only a part of each version's tree.
	skimmer func(*tree.Reach) decode.Skimmer

	// firstValue finds the document that a text starts with, for a checksum that lies outside it.
	firstValue func(text []byte) (outline.Piece, bool)
	// outline is for a format whose tree is not that of the first value in its text.
	outline func(text []byte, root *tree.Node) (outline.Piece, error)

	// mistake words the place and the fault in a text that the reader turns down, or returns "".
	mistake func(text []byte) string

	// nanSpellings, if set, are words of which a payload with a NaN in it has at least one.
	nanSpellings []string
	// nestsBody says that, with other bytes after it, a document that could be edited is the first child of the tree.
	nestsBody bool
}

func (r *row) lenient() bool { return r.text != nil && r.text.lenient }

// textForm is what it takes to tell damage in a text format from a dialect that we lack.
type textForm struct {
	read    decode.Reader // the format's own, or one that also takes what a damaged file of the format may turn into
	closure func(src []byte) lex.Closure
	// hasOldTail finds the tail of an earlier version, from an offset on, in a format that does not stop parsing there.
	hasOldTail func(src, before []byte, own int) bool

	json    bool // it is made of JSON objects or lists, and so starts with a bracket
	lenient bool // it takes nearly any lines, so a text that it reads may well be something else
}

// rowNamed returns a row that can do nothing for a name that is no format's, such as Binary.
func rowNamed(name string) *row {
	for _, rows := range [][]row{formats, fallbacks} {
		for i := range rows {
			if rows[i].name == name {
				return &rows[i]
			}
		}
	}
	return &row{name: name}
}

// Names lists the formats, as Verdict.Format names them.
func Names() (names []string) {
	for _, f := range slices.Concat(formats, fallbacks) {
		names = append(names, f.name)
	}
	return names
}

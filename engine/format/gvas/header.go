package gvas

import (
	"fmt"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// readHeader adds "$header" and "$class", and notes the versions that the rest is read by.
func readHeader(r *reader) {
	r.nest(tree.Object, func() { readVersions(r) })
	r.b.Name("$header")
	r.field("$class", readShortString)
}

func readVersions(r *reader) {
	const customVersionsSince, ue5Since, guidAndNumber, mostCustomVersions = 2, 3, 3, 4096
	version := r.U32()
	addVersion(r, "saveVersion", int64(version))
	r.ue4 = r.i32()
	addVersion(r, "packageVersion", int64(r.ue4))
	if version == ue5Since {
		r.ue5 = r.i32()
		addVersion(r, "packageVersionUE5", int64(r.ue5))
	}
	readEngine(r)
	if version < customVersionsSince {
		return
	}
	layout, count := r.U32(), r.U32()
	if layout != guidAndNumber || count > mostCustomVersions {
		r.Fail(decode.ErrSyntax)
	}
	r.repeat(tree.Object, int64(count), func(r *reader) {
		readGUID(r)
		readInt32(r)
		r.b.Pair()
	})
	r.b.Name("customVersions")
}

// addVersion adds a number of four bytes that has just been read.
func addVersion(r *reader, key string, version int64) {
	r.b.Int(version)
	r.span(formInt32)
	r.b.Name(key)
}

func readEngine(r *reader) {
	major, minor, patch := r.U16(), r.U16(), r.U16()
	r.wide = r.ue5 >= sinceLargeWorld || r.ue5 == 0 && major >= 5
	r.b.Leaf(tree.String, fmt.Sprintf("%d.%d.%d", major, minor, patch))
	r.span(formEngine)
	r.b.Name("engine")
	r.field("changelist", readUint32)
	r.field("branch", readShortString)
}

// readShortString reads a string that is no longer than a name, and may be empty.
func readShortString(r *reader) {
	addString(r, formName, func(r *reader) string { return decodeText(r.rawString(longestName)) })
}

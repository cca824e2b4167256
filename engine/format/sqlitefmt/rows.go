package sqlitefmt

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	sqlite "modernc.org/sqlite/lib"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// keyName is the member that names a row whose primary key is not one number or one text.
const keyName = "$key"

// addRows adds a table as a list of objects.
func addRows(c *conn, t *table, b *decode.Builder) error {
	list := b.Mark()
	err := c.query(t.selectAll(), func(r row) bool {
		addRow(r, t, b)
		return b.Budget().Room() >= 0
	})
	b.Close(tree.List, list)
	b.Name(t.name)
	return err
}

func addRow(r row, t *table, b *decode.Builder) {
	object := b.Mark()
	plainKey := len(t.key) == 1 && isPlain(r, int32(t.key[0]))
	if !plainKey && len(t.key) > 0 {
		addText(b, tree.String, spellKey(r, t.key, b.Budget()))
		b.Name(keyName)
		markPrimary(b)
	}
	for i, name := range t.columns {
		addValue(r, int32(i), b)
		b.Name(name)
		if plainKey && i == t.key[0] {
			markPrimary(b)
		}
	}
	b.Close(tree.Object, object)
}

func markPrimary(b *decode.Builder) {
	if n := b.Last(); n != nil {
		n.Primary = true
	}
}

// isPlain reports whether a path can spell a value as it is.
func isPlain(r row, column int32) bool {
	kind := r.kind(column)
	if kind == sqlite.SQLITE_TEXT {
		return utf8.Valid(r.text(column))
	}
	return kind == sqlite.SQLITE_INTEGER || kind == sqlite.SQLITE_FLOAT
}

// addValue notes the storage class where the tree does not show it.
func addValue(r row, column int32, b *decode.Builder) {
	switch r.kind(column) {
	case sqlite.SQLITE_INTEGER:
		b.Int(r.integer(column))
	case sqlite.SQLITE_FLOAT:
		b.Float(r.float(column), 64)
		b.Note(sqlite.SQLITE_FLOAT)
	case sqlite.SQLITE_TEXT:
		if text := r.text(column); utf8.Valid(text) {
			addText(b, tree.String, text)
		} else {
			addText(b, tree.Bytes, text)
			b.Note(sqlite.SQLITE_TEXT)
		}
	case sqlite.SQLITE_BLOB:
		addText(b, tree.Bytes, r.blob(column))
	default:
		b.Null()
	}
}

// addText pays for each copy, since a column's default is stored once and may show in every row.
func addText(b *decode.Builder, kind tree.Kind, data []byte) {
	const roundedUpBy = 8 // The allocator gives no exact sizes.
	if b.Budget().AllowsBlock(len(data)) {
		b.Budget().Spend(len(data) + len(data)/roundedUpBy + roundedUpBy)
	}
	b.Text(kind, data)
}

// spellKey joins the values of a key with commas. It returns nil if there is no memory for that.
func spellKey(r row, key []int, budget *decode.Budget) (spelled []byte) {
	const largestGrowth = 8 // Four bytes for each that is escaped, in a buffer that doubles.
	for i, column := range key {
		if i > 0 {
			spelled = append(spelled, ',')
		}
		column := int32(column)
		kind := r.kind(column)
		if kind == sqlite.SQLITE_TEXT || kind == sqlite.SQLITE_BLOB {
			size := len(r.blob(column))
			if size > decode.LongText && !budget.SpendScratch(size*largestGrowth) {
				return nil
			}
		}
		spelled = appendKeyPart(spelled, r, column)
	}
	return spelled
}

func appendKeyPart(spelled []byte, r row, column int32) []byte {
	switch r.kind(column) {
	case sqlite.SQLITE_INTEGER:
		return strconv.AppendInt(spelled, r.integer(column), 10)
	case sqlite.SQLITE_FLOAT:
		return append(spelled, decode.FormatFloat(r.float(column), 64)...)
	case sqlite.SQLITE_BLOB:
		return hex.AppendEncode(spelled, r.blob(column))
	case sqlite.SQLITE_TEXT:
		text := string(r.text(column))
		if strings.ContainsAny(text, `,"`) || !utf8.ValidString(text) {
			return strconv.AppendQuote(spelled, text)
		}
		return append(spelled, text...)
	}
	return append(spelled, "null"...)
}

package marshal

// writer writes one stream as Ruby does: an object or a symbol in full where it first comes, and as a link after that.
type writer struct {
	out     []byte
	objects map[*object]int
	symbols map[symbolName]int
	depth   int
	err     error
}

type symbolName struct{ data, encoding string }

func appendStream(out []byte, root *value) ([]byte, error) {
	w := writer{out: append(out, version...), objects: map[*object]int{}, symbols: map[symbolName]int{}}
	w.value(root)
	return w.out, w.err
}

func (w *writer) byte(c byte) { w.out = append(w.out, c) }

func (w *writer) long(n int64) {
	const mostInOneByte, shift = 122, 5
	switch {
	case n == 0:
		w.byte(0)
	case n > 0 && n <= mostInOneByte:
		w.byte(byte(n + shift))
	case n < 0 && n >= -mostInOneByte-1:
		w.byte(byte(n - shift))
	default:
		var digits []byte
		for ; n != 0 && n != -1; n >>= 8 {
			digits = append(digits, byte(n))
		}
		size := len(digits)
		if n < 0 {
			size = -size
		}
		w.byte(byte(size))
		w.out = append(w.out, digits...)
	}
}

func (w *writer) count(n int) { w.long(int64(n)) }

func (w *writer) bytes(data string) {
	w.count(len(data))
	w.out = append(w.out, data...)
}

func (w *writer) value(v *value) {
	if v.object != nil {
		w.object(v.object)
		return
	}
	w.byte(v.kind)
	if v.kind == kindFixnum {
		w.long(v.number)
	}
}

// link writes a link if the stream already has the object.
func (w *writer) link(o *object) bool {
	kind := byte(kindLink)
	number, written := w.objects[o]
	if o.kind == kindSymbol {
		kind = kindSymbolLink
		number, written = w.symbols[symbolName{o.data, o.encodingName()}]
	}
	if written {
		w.byte(kind)
		w.count(number)
	}
	return written
}

func (w *writer) object(o *object) {
	if w.depth == deepest {
		w.err = errTooDeep
	}
	if w.err != nil || w.link(o) {
		return
	}
	w.depth++
	if len(o.extras) > 0 {
		w.byte(kindExtras)
	}
	for _, m := range o.modifiers {
		w.byte(m.kind)
		w.object(m.name)
	}
	w.byte(o.kind)
	w.content(o)
	if len(o.extras) > 0 {
		w.variables(o.extras)
	}
	if o.kind == kindDump {
		w.objects[o] = len(w.objects)
	}
	w.depth--
}

// content numbers an object at the same point as the parser does.
func (w *writer) content(o *object) {
	if o.kind == kindDump || o.kind == kindMarshalDump || o.kind == kindData {
		w.object(o.class)
	}
	if o.kind == kindSymbol {
		w.symbols[symbolName{o.data, o.encodingName()}] = len(w.symbols)
	} else if o.kind != kindDump {
		w.objects[o] = len(w.objects)
	}
	switch o.kind {
	case kindRegexp:
		w.bytes(o.data)
		w.byte(o.flags)
	case kindBignum:
		w.byte(o.flags)
		w.count(len(o.data) / 2)
		w.out = append(w.out, o.data...)
	case kindArray, kindHash, kindHashWithDefault:
		w.count(len(o.items))
		w.items(o)
	case kindMarshalDump, kindData:
		w.items(o)
	case kindObject, kindStruct:
		w.object(o.class)
		w.variables(o.fields)
	default:
		w.bytes(o.data)
	}
}

func (w *writer) items(o *object) {
	for i, item := range o.items {
		if o.isHash() {
			w.value(o.keys[i])
		}
		w.value(item)
	}
	if o.fallback != nil {
		w.value(o.fallback)
	}
}

func (w *writer) variables(all []variable) {
	w.count(len(all))
	for _, v := range all {
		w.object(v.name)
		w.value(v.value)
	}
}

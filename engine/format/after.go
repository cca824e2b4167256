package format

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/layer"
	"savescope/engine/layer/textenc"
)

// Earlier is content that was in a slot before. The zero value is none.
type Earlier struct {
	Size int64
	Load func() []byte // returns nil if the content is lost
}

// Past is what a file in a slot may have been written over.
type Past struct {
	Good    Earlier // the last good version
	Kind    string  // the Kind of that version
	Damaged Earlier // what has been in the slot since, if that was damaged
}

// CheckAfter is Check for a file whose slot has a past. It also finds the damage that only shows against an earlier
// version, and calls that Broken. It loads nothing for a file that proves itself complete.
func CheckAfter(data []byte, opts layer.Options, past Past) (verdict Verdict) {
	opts.ProofOnly = true
	opts.Within(data, func(opts layer.Options) { verdict = checkAfter(data, opts, past) })
	return verdict
}

// checkAfter is one piece of work, so that the file's payload is never in memory while it waits for its turn.
func checkAfter(data []byte, opts layer.Options, past Past) Verdict {
	now := check(data, opts)
	if !past.matters(data, &now) {
		return now.Verdict
	}
	c := comparison{data: data, now: &now, good: past.Good.Load()}
	if past.Damaged.Size == int64(len(data)) {
		c.damaged = past.Damaged.Load()
	}
	verdict := withoutPast(now.Verdict, past, len(data))
	if c.good == nil {
		return verdict
	}
	c.opts, c.before = opts, new(check(c.good, opts))
	var scratch int64
	for _, text := range [][]byte{now.Payload, c.before.Payload, c.damaged} {
		scratch += textenc.DecodingCost(text)
	}
	if opts.Claim().Take(scratch) != nil {
		return verdict
	}
	return c.verdict()
}

// matters reports whether the earlier versions could change a verdict.
func (p Past) matters(data []byte, now *Document) bool {
	size := int64(len(data))
	switch {
	case p.Good.Load == nil, now.Blank:
		return false
	case now.Proof == Broken:
		return int64(data[0]) == size-1
	case now.Proof == Whole:
		return now.StatesLength() && now.Cause != "" // an overwrite that is cut short can leave the length right
	case p.Kind == Binary:
		return false
	case now.Lenient() && rowNamed(p.Kind).lenient() && now.Kind() != p.Kind:
		return true // one such format, cut short, reads to its end as another
	case now.Format != Binary && now.Cause == "" && len(now.Layers) == 0:
		// It reads to its end, but a text that is made of lines takes zeros and leftovers for its own.
		return now.text && (size == p.Good.Size || size == p.Damaged.Size || hasZeroRun(data, textHole))
	}
	return true
}

// withoutPast calls a text broken if it may have the tail of a version which we cannot compare it with.
func withoutPast(v Verdict, past Past, size int) Verdict {
	if v.Proof == Unparsed && v.Kind() == past.Kind && int64(size) == past.Good.Size && v.text {
		v.Proof = Broken
	}
	return v
}

// comparison is a file that does not prove itself complete, and the versions that came before it.
type comparison struct {
	data, good  []byte
	now, before *Document // of those two
	damaged     []byte    // what was in the slot in between, if that was damaged and of the file's size
	opts        layer.Options
}

func (c comparison) verdict() Verdict {
	v := c.now.Verdict
	if v.Proof == Broken {
		if c.keepsStatingItsLength() {
			return Verdict{Format: Binary, Start: v.Start}
		}
		return v
	}
	cause := c.damage()
	if cause == "" && !c.brokenAsBefore() {
		cause = c.turnedToZeros()
	}
	if cause != "" {
		v.Proof, v.Cause = Broken, cause
	}
	return v
}

// brokenAsBefore reports whether the file's own verdict shows it broken, given the kind of the last good version.
func (c comparison) brokenAsBefore() bool {
	return c.now.Proof == Broken || c.now.BrokenAs(c.before.Kind(), c.before.Proof == Whole) != ""
}

// damage says why the file is broken, or returns "".
func (c comparison) damage() string {
	f := c.before.format
	sameLayers := slices.Equal(c.now.Layers, c.before.Layers)
	switch {
	case c.before.StatesLength():
		return c.lengthDamage()
	case c.now.Proof == Whole, f == nil:
		return ""
	case len(c.before.Layers) == 0, c.lostItsDigest():
		return c.payloadDamage(c.data)
	case sameLayers && c.now.Proof == Unparsed:
		return c.payloadDamage(c.now.Payload)
	}
	return c.base64Damage()
}

// lostItsDigest reports whether the last good version was a bare payload and then its digest, and the file has none.
func (c comparison) lostItsDigest() bool {
	digests := c.before.Digests()
	return len(c.before.Layers) == 1 && len(digests) == 1 && digests[0].After && len(c.now.Layers) == 0
}

// payloadDamage reads a payload as the format that the slot had, whatever it may look like by itself.
func (c comparison) payloadDamage(payload []byte) string {
	f := c.before.format
	was, _ := f.read(c.before.Payload, nil)
	now, claimed := f.read(payload, nil)
	if claimed && now.Early && (was.Ended || !was.Stops()) {
		return now.Cause
	}
	if f.text != nil {
		if cause := c.textDamage(f.text, textenc.Text(payload), textenc.Text(c.before.Payload)); cause != "" {
			return cause
		}
	} else if claimed && now.Proof == Unparsed && was.Proof == Whole {
		if cause := c.binaryDamage(payload, now); cause != "" {
			return cause
		}
	}
	return ""
}

func (c comparison) textDamage(t *textForm, src, before []byte) string {
	if cause := t.zeroedSince(src, before); cause != "" {
		return cause
	}
	was, _ := t.read(before, nil)
	if len(c.data) == len(c.good) && t.overwritten(src, before, was) {
		return stopsAtOldTail(ownPart(src, before))
	}
	if !was.Stops() && len(c.before.Layers) == 0 && c.damaged != nil {
		if damaged := textenc.Text(c.damaged); t.overwritten(src, damaged, was) {
			return stopsAtOldTail(ownPart(src, damaged))
		}
	}
	now, claimed := t.read(src, nil)
	switch {
	case !claimed || !now.Stops():
	case now.Ended:
		if was.Proof == Whole && t.hasUnseenTail(src, before, now.At) {
			return stopsAtOldTail(now.At)
		}
	case t.closure(before) != lex.Closed:
	case t.closure(src) == lex.Unclosed, len(src) < len(before) && bytes.HasPrefix(before, src):
		return fmt.Sprintf("it ends early at byte %d, before it has closed what it opened", len(c.data))
	}
	return ""
}

// binaryDamage judges a binary payload that stops parsing, where the last good one was whole.
func (c comparison) binaryDamage(payload []byte, now decode.Reading) string {
	f, before := c.before.format, c.before.Payload
	own := len(payload)
	if len(payload) == len(before) {
		own = ownPart(payload, before)
	}
	if now.Ended && own <= now.At {
		return "" // it is a shorter save, and the game never reads what follows it
	}
	if cause := zeroedBinary(f, payload, now.At); cause != "" {
		return cause
	}
	if start, _ := f.read(payload[:own], nil); !now.Ended && own < len(payload) && start.Early {
		return stopsAtOldTail(own)
	}
	return ""
}

// base64Damage finds a shorter save in Base64, which the old one's tail keeps from being decoded.
func (c comparison) base64Damage() string {
	own := ownPart(c.data, c.good)
	overwritten := len(c.data) == len(c.good) && own < len(lex.TrimEnd(c.data))
	if !overwritten || c.before.Layers[0] != "base64" || len(c.now.Layers) > 0 {
		return ""
	}
	digits, rest, _ := bytes.Cut(c.data, []byte("="))
	if c.opts.Claim().Take(int64(len(digits))) != nil {
		return ""
	}
	payload, err := base64.RawStdEncoding.AppendDecode(nil, digits)
	if err != nil && len(payload) == 0 { // a fault that comes later is in the tail
		return ""
	}
	inner := check(payload, c.opts)
	followed := inner.ended || inner.Proof == Whole && len(lex.TrimEnd(bytes.TrimLeft(rest, "="))) > 0
	if followed && inner.Format == c.before.Format {
		return stopsAtOldTail(own)
	}
	return ""
}

// lengthDamage judges a file whose slot had a text after its length. What follows the stated text is never damage.
func (c comparison) lengthDamage() string {
	olds := layer.Prefixes(c.good)
	exact := slices.IndexFunc(olds, layer.Prefixed.Exact)
	news := layer.Prefixes(c.data)
	same := slices.IndexFunc(news, func(p layer.Prefixed) bool { return exact >= 0 && p.Style == olds[exact].Style })
	if same < 0 {
		return ""
	}
	old, p, f := olds[exact], news[same], c.before.format
	src := p.Text()
	if p.Stated > len(p.Rest) {
		// Any text starts with a byte that could be a length, so a change of format must be ruled out.
		couldBeText := c.data[0] >= ' ' || lex.SpaceBytes[c.data[0]]
		if lex.OnlyText(src) && (src[0] == old.Rest[0] || !couldBeText) && c.now.Format == Binary {
			return endsBeforeItsLength(p)
		}
		return ""
	}
	if f == nil || f.text == nil || len(c.before.Layers) > 1 {
		return ""
	}
	if cause := f.text.zeroedSince(src, old.Rest); cause != "" {
		return cause
	}
	own := ownPart(p.Rest, old.Rest)
	now, claimed := f.text.read(src, nil)
	torn := len(c.data) == len(c.good) && own < len(src) && c.before.Cause == ""
	if torn && claimed && (now.Stops() || now.Early) && stopsAfter(f.text.read, src, own) {
		return stopsAtOldTail(own)
	}
	return ""
}

// keepsStatingItsLength reports whether a text that looks like cut JSON only has 91 or 123 for its length,
// which are the brackets, in a slot whose last save also started with its length.
func (c comparison) keepsStatingItsLength() bool {
	exact := func(data []byte) bool { return slices.ContainsFunc(layer.Prefixes(data), layer.Prefixed.Exact) }
	return len(c.now.Layers) == 0 && !c.before.IsJSON() && exact(c.data) && exact(c.good)
}

func endsBeforeItsLength(p layer.Prefixed) string {
	return fmt.Sprintf("it ends early, after %d of the %d bytes that its length states", len(p.Rest), p.Stated)
}

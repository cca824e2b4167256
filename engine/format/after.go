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

// Earlier is content that a slot held before. The zero value is none.
type Earlier struct {
	Size int64
	Load func() []byte // returns nil if the content is lost
}

// Past is what a file in a slot may have been written over.
type Past struct {
	Good    Earlier // the last good version
	Kind    string  // the Kind of that version
	Damaged Earlier // what the slot has held since, if that was damaged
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
	s := comparison{data: data, now: &now, good: past.Good.Load()}
	if past.Damaged.Size == int64(len(data)) {
		s.damaged = past.Damaged.Load()
	}
	verdict := withoutPast(now.Verdict, past, len(data))
	if s.good == nil {
		return verdict
	}
	s.opts, s.before = opts, new(check(s.good, opts))
	scratch := textenc.DecodingCost(now.Payload) + textenc.DecodingCost(s.before.Payload) + textenc.DecodingCost(s.damaged)
	if opts.Claim().Take(scratch) != nil {
		return verdict
	}
	return s.verdict()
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
	case now.Format != Binary && now.Cause == "" && len(now.Layers) == 0:
		// It reads to its end, but a text that is made of lines takes zeros and leftovers for its own.
		return now.text && (size == p.Good.Size || size == p.Damaged.Size || hasZeroRun(data, textHole))
	}
	return true
}

// withoutPast holds a text that may have the tail of a version which we cannot compare it with.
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
	damaged     []byte    // what the slot held in between, if that was damaged and of the file's size
	opts        layer.Options
}

func (s comparison) verdict() Verdict {
	v := s.now.Verdict
	if v.Proof == Broken {
		if s.keepsStatingItsLength() {
			return Verdict{Format: Binary, Start: v.Start}
		}
		return v
	}
	cause := s.damage()
	if cause == "" && !s.brokenAsBefore() {
		cause = s.turnedToZeros()
	}
	if cause != "" {
		v.Proof, v.Cause = Broken, cause
	}
	return v
}

// brokenAsBefore reports whether the file's own verdict shows it broken, given the kind of the last good version.
func (s comparison) brokenAsBefore() bool {
	return s.now.Proof == Broken || s.now.BrokenAs(s.before.Kind(), s.before.Proof == Whole) != ""
}

// damage says why the file is broken, or returns "".
func (s comparison) damage() string {
	f := s.before.format
	sameLayers := slices.Equal(s.now.Layers, s.before.Layers)
	switch {
	case s.before.StatesLength():
		return s.lengthDamage()
	case s.now.Proof == Whole, f == nil:
		return ""
	case len(s.before.Layers) == 0:
		return s.payloadDamage(s.data)
	case sameLayers && s.now.Proof == Unparsed:
		return s.payloadDamage(s.now.Payload)
	}
	return s.base64Damage()
}

// payloadDamage reads a payload as the format that the slot had, whatever it may look like by itself.
func (s comparison) payloadDamage(payload []byte) string {
	f := s.before.format
	was, _ := f.read(s.before.Payload, nil)
	now, claimed := f.read(payload, nil)
	if claimed && now.Early && (was.Ended || !was.Stops()) {
		return now.Cause
	}
	if f.text != nil {
		if cause := s.textDamage(f.text, textenc.Text(payload), textenc.Text(s.before.Payload)); cause != "" {
			return cause
		}
	} else if claimed && now.Proof == Unparsed && was.Proof == Whole {
		if cause := s.binaryDamage(payload, now); cause != "" {
			return cause
		}
	}
	return ""
}

func (s comparison) textDamage(t *textForm, src, before []byte) string {
	if cause := t.zeroedSince(src, before); cause != "" {
		return cause
	}
	was, _ := t.read(before, nil)
	if len(s.data) == len(s.good) && t.overwritten(src, before, was) {
		return stopsAtOldTail(ownPart(src, before))
	}
	if !was.Stops() && len(s.before.Layers) == 0 && s.damaged != nil {
		if damaged := textenc.Text(s.damaged); t.overwritten(src, damaged, was) {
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
		return fmt.Sprintf("it ends early at byte %d, before it has closed what it opened", len(s.data))
	}
	return ""
}

// binaryDamage judges a binary payload that stops parsing, where the last good one was whole.
func (s comparison) binaryDamage(payload []byte, now decode.Reading) string {
	f, before := s.before.format, s.before.Payload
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
func (s comparison) base64Damage() string {
	own := ownPart(s.data, s.good)
	overwritten := len(s.data) == len(s.good) && own < len(lex.TrimEnd(s.data))
	if !overwritten || s.before.Layers[0] != "base64" || len(s.now.Layers) > 0 {
		return ""
	}
	digits, rest, _ := bytes.Cut(s.data, []byte("="))
	if s.opts.Claim().Take(int64(len(digits))) != nil {
		return ""
	}
	payload, err := base64.RawStdEncoding.AppendDecode(nil, digits)
	if err != nil && len(payload) == 0 { // a fault that comes later is in the tail
		return ""
	}
	inner := check(payload, s.opts)
	followed := inner.ended || inner.Proof == Whole && len(lex.TrimEnd(bytes.TrimLeft(rest, "="))) > 0
	if followed && inner.Format == s.before.Format {
		return stopsAtOldTail(own)
	}
	return ""
}

// lengthDamage judges a file whose slot held a text after its length. What follows the stated text is never damage.
func (s comparison) lengthDamage() string {
	olds := layer.Prefixes(s.good)
	exact := slices.IndexFunc(olds, layer.Prefixed.Exact)
	news := layer.Prefixes(s.data)
	same := slices.IndexFunc(news, func(p layer.Prefixed) bool { return exact >= 0 && p.Style == olds[exact].Style })
	if same < 0 {
		return ""
	}
	old, p, f := olds[exact], news[same], s.before.format
	src := p.Text()
	if p.Stated > len(p.Rest) {
		// Any text starts with a byte that could be a length, so a change of format must be ruled out.
		couldBeText := s.data[0] >= ' ' || lex.SpaceBytes[s.data[0]]
		if lex.OnlyText(src) && (src[0] == old.Rest[0] || !couldBeText) && s.now.Format == Binary {
			return endsBeforeItsLength(p)
		}
		return ""
	}
	if f == nil || f.text == nil || len(s.before.Layers) > 1 {
		return ""
	}
	if cause := f.text.zeroedSince(src, old.Rest); cause != "" {
		return cause
	}
	own := ownPart(p.Rest, old.Rest)
	now, claimed := f.text.read(src, nil)
	torn := len(s.data) == len(s.good) && own < len(src) && s.before.Cause == ""
	if torn && claimed && (now.Stops() || now.Early) && stopsAfter(f.text.read, src, own) {
		return stopsAtOldTail(own)
	}
	return ""
}

// keepsStatingItsLength reports whether a text that looks like cut JSON only has 91 or 123 for its length,
// which are the brackets, in a slot whose last save also started with its length.
func (s comparison) keepsStatingItsLength() bool {
	exact := func(data []byte) bool { return slices.ContainsFunc(layer.Prefixes(data), layer.Prefixed.Exact) }
	return len(s.now.Layers) == 0 && !s.before.IsJSON() && exact(s.data) && exact(s.good)
}

func endsBeforeItsLength(p layer.Prefixed) string {
	return fmt.Sprintf("it ends early, after %d of the %d bytes that its length states", len(p.Rest), p.Stated)
}

package cloud

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"time"
	"unicode"

	"savescope/engine/envelope"
	"savescope/engine/slot"
)

const (
	maxKeyLen   = 1024 // S3's limit, in bytes
	maxLabelLen = 16   // in characters
	timeLayout  = "20060102T150405.000000Z"

	// No slot's key can be in these, since a % in its name is escaped.
	listsDir = "%sets/"
	partsDir = "%parts/"
	// inSetSuffix ends the key of a file that is part of a set. No node's name keeps its dots in a key.
	inSetSuffix = ".set"
)

// Kind is what an Object holds.
type Kind uint8

// The kinds.
const (
	File     Kind = iota // a version of a slot
	SetList              // the list of the files of one save of a set; Slot is the set's name
	ListPart             // a part of a long list, which is found by its hash alone
)

// ErrKeyTooLong means that a slot cannot be uploaded under its name, however often that is tried.
var ErrKeyTooLong = errors.New("the name is too long for a bucket's key; shorten it, or the prefix")

// Object is one uploaded version. Its key is PREFIX/SLOT/TIME_SHA256_NODEID_NODE, so only the same bytes can replace
// it.
type Object struct {
	Slot   string        `json:"slot"`
	Time   time.Time     `json:"time"`
	SHA256 envelope.Hash `json:"sha256"`
	NodeID string        `json:"node_id"` // who uploaded it; a key keeps 16 characters of each
	Node   string        `json:"node"`
	Size   int64         `json:"size"` // List sets these two
	Key    string        `json:"key"`
	// InSet says that the file is only a part of a save, and is read back through that save's list.
	InSet bool `json:"in_set,omitzero"`
	Kind  Kind `json:"-"`
}

func (o Object) key(root string) (string, error) {
	if o.Kind == ListPart {
		return o.keyPrefix(root), nil
	}
	if err := o.checkName(); err != nil {
		return "", err
	}
	key := o.keyPrefix(root) + label(o.Node)
	if o.InSet {
		key += inSetSuffix
	}
	if len(key) > maxKeyLen {
		return "", ErrKeyTooLong
	}
	return key, nil
}

func (o Object) checkName() error {
	if o.Kind == SetList {
		return slot.CheckName(strings.TrimSuffix(o.Slot, setSuffix))
	}
	return slot.CheckName(o.Slot)
}

// keyPrefix returns the key without the node's name and what follows it, which is the only part that can change for
// one version on one node.
func (o Object) keyPrefix(root string) string {
	switch o.Kind {
	case ListPart:
		return fmt.Sprintf("%s%s%s_", root, partsDir, o.SHA256)
	case SetList:
		root += listsDir
	}
	when := o.Time.UTC().Format(timeLayout)
	return fmt.Sprintf("%s%s/%s_%s_%s_", root, escape(o.Slot), when, o.SHA256, label(o.NodeID))
}

func escape(name string) string {
	var out strings.Builder
	for _, r := range name {
		if r == '%' || isAmbiguous(r) {
			out.WriteString(url.PathEscape(string(r)))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func label(text string) string {
	return fmt.Sprintf("%.*s", maxLabelLen, strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '-'
	}, text))
}

var (
	errOutside = errors.New("it names a path outside the folder")
	errForeign = errors.New("it is not an upload of savescope's")
)

// parseKey trusts nothing: anyone who can write to the bucket can choose a key.
func parseKey(root, key string) (Object, error) {
	rest, inside := strings.CutPrefix(key, root)
	rest, isList := strings.CutPrefix(rest, listsDir)
	name, err := url.PathUnescape(path.Dir(rest))
	if !inside || !fs.ValidPath(rest) || err == nil && !fs.ValidPath(name) {
		return Object{}, errOutside
	}
	o, parts := Object{Slot: name, Key: key}, strings.Split(path.Base(rest), "_")
	if err != nil || name == "." || len(parts) != 4 {
		return Object{}, errForeign
	}
	if isList {
		o.Kind = SetList
	}
	o.NodeID = parts[2]
	o.Node, o.InSet = strings.CutSuffix(parts[3], inSetSuffix)
	o.Time, err = time.Parse(timeLayout, parts[0])
	hashErr := o.SHA256.UnmarshalText([]byte(parts[1]))
	if err != nil || hashErr != nil || o.SHA256.IsZero() {
		return Object{}, errForeign
	}
	return o, o.checkName()
}

package checksum

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Sidecar is a file that holds the checksum of a save beside it.
type Sidecar struct {
	Name string
	Data []byte
}

// MaxSidecarSize is the size past which a file is something else, whatever its name.
const MaxSidecarSize = 64 << 10

var sidecarSuffix = regexp.MustCompile(`^\.(?:(?:md5|sha(?:1|256|384|512)?)(?:sum)?|crc(?:32)?|adler32|sfv|` +
	`checksum|chk|hash|digest|hmac|sig|signature)$`)

// IsSidecar reports whether a file is named as the checksum of a save: slot1.sav.md5 or slot1.md5 for slot1.sav.
// Both names are paths with slashes, from the same directory.
func IsSidecar(name, save string) bool {
	name, save = strings.ToLower(name), strings.ToLower(save)
	suffix := path.Ext(name)
	if !sidecarSuffix.MatchString(suffix) || sidecarSuffix.MatchString(path.Ext(save)) {
		return false
	}
	stem := strings.TrimSuffix(name, suffix)
	return stem == save || stem == strings.TrimSuffix(save, path.Ext(save))
}

// change is something that a sidecar may cover, before and after.
type change struct{ before, after []byte }

func (r *Result) updateSidecars(sidecars []Sidecar, changes []change) {
	var befores [][]byte
	for _, c := range changes {
		befores = append(befores, c.before)
	}
	for _, sidecar := range sidecars {
		if len(sidecar.Data) > 0 && !r.updateSidecar(sidecar, befores, changes) {
			r.Unverified = append(r.Unverified, sidecar.Name)
		}
	}
}

func (r *Result) updateSidecar(sidecar Sidecar, befores [][]byte, changes []change) bool {
	for _, st := range candidatesIn(sidecar.Data) {
		found, ok := st.find(befores)
		if !ok {
			continue
		}
		value := []byte(found.apply(changes[found.member].after))
		data := slices.Concat(sidecar.Data[:st.from], value, sidecar.Data[st.to:])
		if !bytes.Equal(data, sidecar.Data) {
			r.Sidecars = append(r.Sidecars, Sidecar{sidecar.Name, data})
			r.Recomputed = append(r.Recomputed, Recomputed{sidecar.Name, found.algorithm.Name})
		}
		return true
	}
	return false
}

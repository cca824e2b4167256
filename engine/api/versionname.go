package api

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const minShortHash = 6

// LabelPrefix makes the rest of a version's name a label, whatever that looks like.
const LabelPrefix = "label:"

// Find returns the version that the text after an @ names. That is the first of these that fits: a number, -N for the
// Nth before the newest, the start of a hash, a label, or a time in this process's zone.
func (h History) Find(ref string) (Version, error) {
	if label, isLabel := strings.CutPrefix(ref, LabelPrefix); isLabel {
		return h.findOne(h.labelled(label), ref)
	}
	if number, err := strconv.Atoi(ref); err == nil {
		if strings.HasPrefix(ref, "-") {
			return h.beforeNewest(number, ref)
		}
		if v, known, err := h.numbered(number, ref); known {
			return v, err
		}
	}
	if found := h.hashed(ref); len(found) > 0 {
		if !sameContent(found) {
			return Version{}, fmt.Errorf("%s@%s names more than one version; give more of the hash", h.Slot, ref)
		}
		return found[len(found)-1], nil
	}
	labelled := h.labelled(ref)
	if moment, err := ParseMoment(ref, time.Now()); err == nil && len(labelled) == 0 {
		if v, ok := h.At(moment); ok {
			return v, nil
		}
		when := moment.Local().Format(time.DateTime)
		return Version{}, h.noVersion(ref, "it had no good save at "+when+", and "+h.span())
	}
	return h.findOne(labelled, ref)
}

// IsRelative reports whether a version's name may come to mean another version when the game saves again.
func IsRelative(ref string) bool {
	if _, err := strconv.Atoi(ref); err == nil {
		return strings.HasPrefix(ref, "-")
	}
	_, err := ParseMoment(ref, time.Now())
	return err == nil
}

// beforeNewest takes an offset of 0 or less.
func (h History) beforeNewest(offset int, ref string) (Version, error) {
	if at := len(h.Versions) - 1 + offset; offset > -len(h.Versions) {
		return h.Versions[at], nil
	}
	return Version{}, h.noVersion(ref, h.span())
}

// numbered also knows the number of a version that was pruned, so that it is never taken for a label.
func (h History) numbered(number int, ref string) (_ Version, known bool, _ error) {
	next := slices.IndexFunc(h.Versions, func(v Version) bool { return v.Version >= number })
	switch {
	case next < 0, number == 0:
		return Version{}, false, nil
	case h.Versions[next].Version == number:
		return h.Versions[next], true, nil
	case next == 0:
		return Version{}, true, h.noVersion(ref, h.span())
	}
	return Version{}, true, h.noVersion(ref, fmt.Sprintf("it was pruned, and the nearest are @%d and @%d",
		h.Versions[next-1].Version, h.Versions[next].Version))
}

func (h History) where(fits func(Version) bool) (found []Version) {
	for _, v := range h.Versions {
		if fits(v) {
			found = append(found, v)
		}
	}
	return found
}

func (h History) hashed(ref string) []Version {
	if len(ref) < minShortHash {
		return nil
	}
	return h.where(func(v Version) bool { return v.hashStarts(ref) })
}

func (v Version) hashStarts(start string) bool {
	return !v.SHA256.IsZero() && strings.HasPrefix(v.SHA256.String(), strings.ToLower(start))
}

// labelled minds letter case and spacing only where they tell two labels apart.
func (h History) labelled(text string) []Version {
	if exact := h.where(func(v Version) bool { return v.Label != "" && v.Label == text }); len(exact) > 0 {
		return exact
	}
	tidy := func(label string) string { return strings.Join(strings.Fields(label), " ") }
	return h.where(func(v Version) bool { return v.Label != "" && strings.EqualFold(tidy(v.Label), tidy(text)) })
}

func sameContent(versions []Version) bool {
	return !slices.ContainsFunc(versions, func(v Version) bool { return v.SHA256 != versions[0].SHA256 })
}

// findOne makes no choice between different saves with one label, since the result may replace a save.
func (h History) findOne(labelled []Version, ref string) (Version, error) {
	if len(labelled) == 0 {
		return Version{}, h.noVersion(ref, h.near(ref))
	}
	if !sameContent(labelled) {
		numbers := newestFew(labelled, func(v Version) string { return "@" + strconv.Itoa(v.Version) })
		return Version{}, fmt.Errorf("%s@%s is the label of %s; name one by its number", h.Slot, ref, numbers)
	}
	return labelled[len(labelled)-1], nil
}

func newestFew(versions []Version, describe func(Version) string) string {
	const shown = 5
	var texts []string
	if len(versions) > shown {
		texts, versions = []string{"…"}, versions[len(versions)-shown:]
	}
	for _, v := range versions {
		texts = append(texts, describe(v))
	}
	return strings.Join(texts, ", ")
}

func (h History) noVersion(ref, instead string) error {
	return fmt.Errorf(`%s has no version %q; %s, which "savescope history" lists`, h.Slot, ref, instead)
}

// near says what there is, for a name that fits nothing.
func (h History) near(ref string) string {
	const alike = 3
	for _, v := range slices.Backward(h.Versions) {
		if len(ref) >= alike && v.hashStarts(ref[:alike]) {
			return fmt.Sprintf("a hash needs %d characters, and the nearest is %s, of @%d", minShortHash,
				v.SHA256.Short(), v.Version)
		}
	}
	labelled := h.where(func(v Version) bool { return v.Label != "" })
	if len(labelled) == 0 {
		return h.span()
	}
	labels := newestFew(labelled, func(v Version) string { return strconv.Quote(v.Label) })
	return h.span() + ", with the labels " + labels
}

func (h History) span() string {
	switch len(h.Versions) {
	case 0:
		return "it has none"
	case 1:
		return fmt.Sprintf("its only version is @%d", h.Versions[0].Version)
	}
	return fmt.Sprintf("its versions are @%d to @%d", h.Versions[0].Version, h.Versions[len(h.Versions)-1].Version)
}

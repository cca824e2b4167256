package packing

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"savescope/engine/format"
)

// MemberError says that no member of an archive was named, or one that it lacks.
type MemberError struct {
	Name    string
	Members []string
}

func (e *MemberError) Error() string {
	const shown = 50
	var names []string
	for _, name := range e.Members[:min(len(e.Members), shown)] {
		names = append(names, strconv.Quote(name))
	}
	list := strings.Join(names, ", ")
	if more := len(e.Members) - shown; more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	if e.Name == "" {
		return "it is an archive of " + list
	}
	return fmt.Sprintf("it has no member %q, but has %s", e.Name, list)
}

// findMember returns the member that a name starts with, and the rest of the name if that member is an archive too.
// Letter case matters only where two members would match.
func findMember(members []format.Member, name string) (index int, rest string, err error) {
	if len(members) == 0 {
		return 0, "", errors.New("it is an archive with no members")
	} else if len(members) == 1 && name == "" {
		return 0, "", nil
	}
	missing := &MemberError{Name: name}
	var alike []int
	for i, m := range members {
		inner, isInside := strings.CutPrefix(name, m.Name+"/")
		switch {
		case m.Name == name && name != "":
			return i, "", nil
		case isInside && m.Document.IsArchive():
			return i, inner, nil
		case name != "" && strings.EqualFold(m.Name, strings.ReplaceAll(name, `\`, "/")):
			alike = append(alike, i)
		}
		missing.Members = append(missing.Members, m.Name)
	}
	if len(alike) != 1 {
		return 0, "", missing
	}
	return alike[0], "", nil
}

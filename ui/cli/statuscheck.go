package cli

import (
	"fmt"

	"savescope/engine/api"
	"savescope/ui/internal/words"
)

// troublesListed is how many troubles "status --check" names.
const troublesListed = 5

func isTrouble(state api.State) bool {
	return state == api.Damaged || state == api.Conflict || state == api.Failing
}

func needsPerson(s api.SlotStatus) bool { return isTrouble(s.State) || s.Lost }

// checkStatus fails if the node is down, or if anything needs a person. It names a set once.
func checkStatus(s api.Status) error {
	var troubles []string
	note := func(when bool, trouble string) {
		if when {
			troubles = append(troubles, trouble)
		}
	}
	note(!s.Running && s.Copy == nil, "the node is not running")
	note(s.Problem != "", "the node has a problem")
	note(words.UploadProblem(s.Cloud) != "", "uploads fail")
	for _, p := range s.Peers {
		note(p.OverQuota != "", p.Name+" is past its quota")
	}
	named := map[string]bool{}
	for _, set := range s.Sets {
		named[set.Name] = isTrouble(set.State)
		note(named[set.Name], fmt.Sprintf("%s (%s)", set.Name, set.State))
	}
	for _, slot := range s.Slots {
		note(needsPerson(slot) && !named[slot.Set], fmt.Sprintf("%s (%s)", slot.Name, slot.State))
	}
	if len(troubles) == 0 {
		return nil
	}
	listed := words.AndMore(troubles[:min(len(troubles), troublesListed)], len(troubles))
	return fmt.Errorf("the check fails: %s; the status says more", listed)
}

package words

import (
	"fmt"
	"strings"

	"savescope/engine/api"
)

// Ignored words up to so many of the names that are left out for one reason, and the reason.
func Ignored(group api.Ignored, most int) string {
	shown := group.Names[:min(len(group.Names), most)]
	names := strings.Join(shown, ", ")
	if more := group.Count - len(shown); more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Sprintf("%s (%s)", names, group.Reason)
}

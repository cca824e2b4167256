package words

import (
	"fmt"

	"savescope/engine/api"
)

// Ignored words up to so many of the names that are left out for one reason, and the reason.
func Ignored(group api.Ignored, most int) string {
	names := AndMore(group.Names[:min(len(group.Names), most)], group.Count)
	return fmt.Sprintf("%s (%s)", names, group.Reason)
}

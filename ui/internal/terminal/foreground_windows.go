package terminal

// InBackground is false, since a console has no background jobs.
func InBackground() bool { return false }

//go:build !linux

package game

import "errors"

// IsKeeper reports whether Run started this process. It does that only on Linux.
func IsKeeper([]string) bool { return false }

// Keep fails, because only Linux has a keeper.
func Keep(_, _ []string) error { return errors.ErrUnsupported }

package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"savescope/engine/checksum"
	"savescope/engine/savefile"
)

const forceUsage = "go ahead beside a checksum that cannot be recomputed, though the game may reject the save"

// forceHint says what overrules a refusal for a checksum, and leaves any other error as it is.
func forceHint(err error) error {
	if errors.As(err, new(*checksum.UnverifiedError)) {
		return fmt.Errorf("%w; nothing was written, so add --force to write it anyway", err)
	}
	return err
}

// sidecars are the files beside a save that are named as its checksum.
type sidecars []file

// sidecarEdit is new content for one.
type sidecarEdit struct {
	file file
	data []byte
}

func (r *fileReader) sidecarsOf(ctx context.Context, save file) (found sidecars, err error) {
	paths, err := savefile.Sidecars(save.path)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		f, err := r.read(ctx, path)
		if err != nil {
			return nil, err
		}
		if len(f.data) <= checksum.MaxSidecarSize {
			found = append(found, f)
		}
	}
	return found, nil
}

func (s sidecars) contents() (contents []checksum.Sidecar) {
	for _, f := range s {
		contents = append(contents, checksum.Sidecar{Name: filepath.Base(f.path), Data: f.data})
	}
	return contents
}

func (s sidecars) edits(changed []checksum.Sidecar) (edits []sidecarEdit) {
	for _, c := range changed {
		i := slices.IndexFunc(s, func(f file) bool { return filepath.Base(f.path) == c.Name })
		edits = append(edits, sidecarEdit{s[i], c.Data})
	}
	return edits
}

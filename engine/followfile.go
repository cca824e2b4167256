package engine

import (
	"context"
	"io/fs"
	"os"
	"time"
)

const (
	// configPace is how often config.toml's size and times are looked at. Unlike events on the state directory, that
	// costs nothing per save, and works through links and on network mounts.
	configPace = 500 * time.Millisecond
	// configQuiet is how long the file must stay as it is before it is read, since an editor may write it in parts.
	configQuiet = 250 * time.Millisecond
)

// configStamp differs whenever config.toml may.
type configStamp struct {
	info fs.FileInfo
	err  error
}

func stampConfig(path string) configStamp {
	info, err := os.Stat(path)
	return configStamp{info, err}
}

func (s configStamp) equal(other configStamp) bool {
	a, b := s.info, other.info
	if a == nil || b == nil {
		return s.err != nil && other.err != nil && s.err.Error() == other.err.Error()
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}

// followFile calls reload after each edit to config.toml, until ctx is done.
func followFile(ctx context.Context, path string, reload func()) {
	var read configStamp // it starts as no file's, since an edit may have come while the node was starting
	seen := stampConfig(path)
	timer := time.NewTimer(configQuiet)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		now := stampConfig(path)
		if !now.equal(seen) {
			seen = now
			timer.Reset(configQuiet)
			continue
		}
		if !now.equal(read) {
			read = now
			reload()
		}
		timer.Reset(configPace)
	}
}

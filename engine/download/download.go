package download

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/config"
)

// outageSlots is how many slots in a row may use up their tries before the server is taken to be down.
const outageSlots = 3

// maxSaveInMemory bounds a save of several files that is handed to a node in one request.
const maxSaveInMemory = 2 << 30

// Downloader reads uploads back, one at a time.
type Downloader struct {
	Bucket  Bucket
	MaxSize config.Size          // the setting max_file_size
	Warn    func(message string) // is told of each failure that Each goes on past

	lastKey  string // of the latest download, so that a preview and its restore share one
	lastData []byte

	lastList  string // the same for a whole save
	lastFiles []api.FileContent
}

// Source names an upload as SLOT@HASH.
func Source(o cloud.Object) api.Source { return api.Source{Slot: o.Slot, Version: o.SHA256.Short()} }

// Each downloads the uploads and calls use with each. It goes on past one that fails, unless the server keeps failing.
func (d *Downloader) Each(ctx context.Context, objects []cloud.Object, use func(cloud.Object, []byte) error) error {
	done, failing := 0, 0
	for _, o := range objects {
		if failing == outageSlots {
			d.Warn("the server keeps failing, so the other slots are not tried")
			break
		}
		data, err := d.get(ctx, o)
		if errors.Is(err, cloud.ErrKeepsFailing) {
			failing++
		} else {
			failing = 0
		}
		if err == nil {
			err = use(o, data)
		}
		switch {
		case err == nil:
			done++
		case len(objects) == 1:
			return fmt.Errorf("%s: %w", Source(o), err)
		default:
			d.Warn(fmt.Sprintf("%s: %s", Source(o), err))
		}
	}
	if failed := len(objects) - done; failed > 0 {
		return fmt.Errorf("%d of %d slots could not be fetched", failed, len(objects))
	}
	return nil
}

func (d *Downloader) get(ctx context.Context, o cloud.Object) ([]byte, error) {
	if o.Key == d.lastKey {
		return d.lastData, nil
	}
	if o.Size > d.MaxSize.Bytes {
		return nil, fmt.Errorf("it is larger than max_file_size (%s); raise that", d.MaxSize)
	}
	data, err := d.Bucket.Get(ctx, o)
	if err != nil {
		return nil, err
	}
	d.lastKey, d.lastData = o.Key, data
	return data, nil
}

// EachFile downloads the files of a save and calls use with each. It stops at the first failure, since a part of a save
// is of no use.
func (d *Downloader) EachFile(ctx context.Context, save Save, use func(cloud.Object, []byte) error) error {
	for _, o := range save.Files {
		data, err := d.get(ctx, o)
		if err == nil {
			err = use(o, data)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", o.Slot, err)
		}
	}
	return nil
}

// Files returns all the files of a save, each with the time of its upload. The caller must not change their bytes.
func (d *Downloader) Files(ctx context.Context, save Save) ([]api.FileContent, error) {
	if save.List.Key == d.lastList {
		return slices.Clone(d.lastFiles), nil
	}
	if save.Size() > maxSaveInMemory {
		return nil, errors.New("it is too large to restore in one step; write it to a folder with -o")
	}
	d.lastList, d.lastFiles = "", nil
	var files []api.FileContent
	err := d.EachFile(ctx, save, func(o cloud.Object, data []byte) error {
		files = append(files, api.FileContent{Name: o.Slot, Data: data, Saved: o.Time})
		return nil
	})
	if err != nil {
		return nil, err
	}
	d.lastList, d.lastFiles = save.List.Key, files
	return slices.Clone(files), nil
}

package download

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"savescope/engine/cloud"
	"savescope/engine/replica"
)

// errLacksFile means that a list names a file which has expired, or which someone has removed.
var errLacksFile = errors.New("is no longer in the bucket")

// Save is one save of a set, of which the bucket has every file.
type Save struct {
	List  cloud.Object
	Files []cloud.Object // In order of name.
}

// Size returns that of all its files.
func (s Save) Size() (size int64) {
	for _, o := range s.Files {
		size += o.Size
	}
	return size
}

// Dir returns the directory that the set is named after, or else the deepest one that has all of the files. That is ""
// for the folder itself.
func (s Save) Dir() string {
	if !namedAfterFile(s.List) {
		// A file's name may be in another letter case than the set's.
		parts := strings.Split(s.Files[0].Slot, "/")
		return path.Join(parts[:strings.Count(s.List.Slot, "/")+1]...)
	}
	var names []string
	for _, o := range s.Files {
		names = append(names, o.Slot)
	}
	return commonDir(names)
}

// Relative returns the name of one of its files within dir, which is its Dir.
func Relative(dir string, o cloud.Object) string {
	if dir == "" {
		return o.Slot
	}
	return path.Join(strings.Split(o.Slot, "/")[strings.Count(dir, "/")+1:]...)
}

func commonDir(names []string) string {
	dir := path.Dir(names[0])
	for _, name := range names {
		for dir != "." && !strings.HasPrefix(name, dir+"/") {
			dir = path.Dir(dir)
		}
	}
	if dir == "." {
		return ""
	}
	return dir
}

// fileFinder finds the uploads that lists name, by any node. It lists each directory once.
type fileFinder struct {
	listed map[string]map[cloud.SetFile][]cloud.Object // By directory. The uploads of a file are oldest first.
}

// add takes all the uploads within a directory.
func (f *fileFinder) add(dir string, objects []cloud.Object) {
	uploads := map[cloud.SetFile][]cloud.Object{}
	for _, o := range objects {
		file := cloud.SetFile{Name: o.Slot, SHA256: o.SHA256, Size: o.Size}
		uploads[file] = append(uploads[file], o)
	}
	if f.listed == nil {
		f.listed = map[string]map[cloud.SetFile][]cloud.Object{}
	}
	f.listed[dir] = uploads
}

func (f *fileFinder) within(ctx context.Context, bucket Bucket, dir string) (map[cloud.SetFile][]cloud.Object, error) {
	for outer, uploads := range f.listed {
		if outer == "" || strings.HasPrefix(dir+"/", outer+"/") {
			return uploads, nil
		}
	}
	listing, err := bucket.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	f.add(dir, listing.Objects)
	return f.listed[dir], nil
}

// find returns the save that a list names, or errLacksFile.
func (f *fileFinder) find(ctx context.Context, bucket Bucket, list cloud.Object, files []cloud.SetFile) (Save, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(file cloud.SetFile) bool { return file.SHA256.IsZero() })
	slices.SortFunc(files, func(a, b cloud.SetFile) int { return strings.Compare(a.Name, b.Name) })
	uploads, err := f.within(ctx, bucket, commonDir([]string{files[0].Name, files[len(files)-1].Name}))
	if err != nil {
		return Save{}, err
	}
	save := Save{List: list}
	for _, file := range files {
		copies := uploads[file]
		if len(copies) == 0 {
			return Save{}, fmt.Errorf("%s %w", file.Name, errLacksFile)
		}
		chosen := copies[0]
		for _, o := range copies {
			if !o.Time.After(list.Time) {
				chosen = o
			}
		}
		save.Files = append(save.Files, chosen)
	}
	return save, nil
}

// touches reports whether a save has a file within a scope.
func touches(files []cloud.SetFile, scope string) bool {
	return slices.ContainsFunc(files, func(f cloud.SetFile) bool { return replica.Within(scope, f.Name) })
}

package savefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"

	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/slot"
)

// Replace writes a file whole or not at all. If expected is not nil, the file must still have that content.
// With bak, the old content becomes the file's .bak.
func Replace(path string, data, expected []byte, bak bool) error {
	folder, name, err := folderOf(path)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("its folder does not exist; check the path, or create it")
	} else if err != nil {
		return err
	}
	write := slot.Write{Name: name, Writer: commandWriter(), Data: data}
	previous, err := folder.Read(name, math.MaxInt32)
	if err == nil {
		write.Previous, write.Good = &previous, bak && deservesBackup(path, previous.Data)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if expected != nil && !bytes.Equal(previous.Data, expected) {
		return errors.New("it has been saved again meanwhile; nothing was written, so try again")
	}
	return carryOut(folder, write)
}

func commandWriter() string { return fmt.Sprint("command", os.Getpid()) }

// deservesBackup is true even for a damaged file, since no history has it, unless that would cost an earlier .bak.
func deservesBackup(path string, data []byte) bool {
	verdict := format.Check(data, layer.Options{})
	return verdict.Proof != format.Broken && !verdict.Blank || !hasBackup(path)
}

func carryOut(folder *slot.Folder, write slot.Write) error {
	result, err := folder.Replace(write)
	if result.Displaced != nil {
		kept := slot.Temp(write.Writer, write.Name)
		err = errors.Join(err, fmt.Errorf("it was saved at that very moment; that save is kept as %s", kept))
	}
	return err
}

func hasBackup(path string) bool {
	_, err := os.Lstat(path + slot.BackupSuffix)
	return err == nil
}

package history

import (
	"errors"
	"io/fs"
	"os"
)

// bbolt starts a file with one write of four pages. The first says that it is bbolt's, and which transaction made it.
const firstPages = 4

// resetUnborn empties an index whose first write was cut short, as by a full disk. It has never held
// anything, and bbolt would refuse it for ever.
func resetUnborn(file string) error {
	if is, err := unborn(file); !is {
		return err
	}
	return os.Truncate(file, 0)
}

func short(file string) (bool, error) {
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && info.Size() < int64(firstPages*os.Getpagesize()), err
}

func unborn(file string) (bool, error) {
	if is, err := short(file); !is {
		return false, err
	}
	data, err := os.ReadFile(file)
	return len(data) >= transactionAt+8 && native.Uint32(data[magicAt:]) == boltMagic &&
		native.Uint64(data[transactionAt:]) == 0, err
}

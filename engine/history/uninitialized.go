package history

import (
	"errors"
	"io/fs"
	"os"
)

// bbolt starts a file with one write of four pages. The first says that it is bbolt's, and which transaction made it.
const firstPages = 4

// resetUninitialized empties an index whose first write was cut short, as by a full disk. Such a file has never had any
// data, and bbolt would always refuse it.
func resetUninitialized(file string) error {
	if is, err := isUninitialized(file); !is {
		return err
	}
	return os.Truncate(file, 0)
}

func isShorterThanFirstWrite(file string) (bool, error) {
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && info.Size() < int64(firstPages*os.Getpagesize()), err
}

func isUninitialized(file string) (bool, error) {
	if is, err := isShorterThanFirstWrite(file); !is {
		return false, err
	}
	data, err := os.ReadFile(file)
	return len(data) >= transactionAt+8 && native.Uint32(data[magicAt:]) == boltMagic &&
		native.Uint64(data[transactionAt:]) == 0, err
}

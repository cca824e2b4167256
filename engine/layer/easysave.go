package layer

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha1"
	"errors"
	"slices"
)

// Easy Save 3 writes an IV, which is also the key's salt, and then AES-128-CBC. It has no signature and no checksum.
const (
	easySavePassword = "password" // unless the developer changes it
	easySaveRounds   = 100
)

// looksEncrypted reports whether data could be an IV and whole blocks of a cipher.
func looksEncrypted(data []byte) bool {
	return len(data) >= 2*aes.BlockSize && len(data)%aes.BlockSize == 0 && looksRandom(data)
}

func easySaveKey(password string, iv []byte) ([]byte, error) {
	return pbkdf2.Key(sha1.New, password, iv, easySaveRounds, aes.BlockSize)
}

func unwrapEasySave(data []byte, opts Options) (unwrapped, error) {
	blocks := data[:len(data)-len(data)%aes.BlockSize]
	if !looksEncrypted(blocks) {
		return unwrapped{}, errOther
	}
	passwords := []string{easySavePassword}
	if opts.Password != nil {
		passwords = []string{opts.Password.text, easySavePassword}
	}
	found, fault := unwrapped{}, errOther
	for _, password := range passwords {
		key, err := easySaveKey(password, data[:aes.BlockSize])
		if err != nil {
			return unwrapped{}, err
		}
		start, err := decryptBlocks(key, head(blocks))
		if err != nil {
			return unwrapped{}, err
		}
		if !startsLikeSave(start, opts) {
			continue
		}
		if err := opts.takeCopies(2, len(blocks)); err != nil { // it is decrypted again if its padding fails
			return unwrapped{payload: start, guessed: true}, err
		}
		// Under a wrong key, one start in some thousands passes for zlib. Its padding then fails, and the next key gets
		// its turn.
		if inner, err := openEasySave(data, blocks, key, password); err == nil {
			inner.keyed = opts.Password != nil && password == opts.Password.text
			return inner, nil
		} else if errors.Is(fault, errOther) {
			found, fault = inner, err
		}
	}
	return found, fault
}

// startsLikeSave tells the first few blocks under the right key from the noise under a wrong one.
func startsLikeSave(start []byte, opts Options) bool {
	if padding := start[len(start)-1:]; len(start) == aes.BlockSize && padding[0] < aes.BlockSize {
		start = bytes.TrimSuffix(start, bytes.Repeat(padding, int(padding[0])))
	}
	return isText(start[:min(len(start), aes.BlockSize)]) || hasSignature(start) ||
		isOrderly(start) || findZlib(start) >= 0 || inflatesToSave(start, opts)
}

func isOrderly(data []byte) bool { return len(data) >= 4*aes.BlockSize && !looksRandom(data) }

func inflatesToSave(start []byte, opts Options) bool {
	inner, _ := unwrapDeflate(start, opts) // it is only the start, so it is bound to end early
	return len(inner.payload) >= minFailedEvidence && (isText(inner.payload) || isOrderly(inner.payload))
}

func openEasySave(data, blocks, key []byte, password string) (unwrapped, error) {
	payload, err := decryptCBC(key, blocks[:aes.BlockSize], blocks[aes.BlockSize:])
	if err != nil {
		if payload, err = decryptBlocks(key, blocks); err != nil {
			return unwrapped{}, err
		}
		return unwrapped{payload: payload, guessed: true}, endsEarly("AES", data)
	}
	// Padding after two blocks of text is no chance, whatever the text is.
	inner := unwrapped{payload: payload, guessed: len(payload) < 2*aes.BlockSize || !isText(payload)}
	if len(blocks) == len(data) {
		inner.wrap = func(payload []byte) ([]byte, error) { return encryptEasySave(password, payload) }
		inner.note = slices.Clone(data[:aes.BlockSize])
		if password == easySavePassword {
			inner.note = append(inner.note, 1)
		}
	}
	return inner, nil
}

// decryptBlocks takes an IV and whole blocks, and expects no padding.
func decryptBlocks(key, blocks []byte) ([]byte, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	plain := make([]byte, len(blocks)-aes.BlockSize)
	cipher.NewCBCDecrypter(block, blocks[:aes.BlockSize]).CryptBlocks(plain, blocks[aes.BlockSize:])
	return plain, nil
}

func encryptEasySave(password string, payload []byte) ([]byte, error) {
	iv := make([]byte, aes.BlockSize)
	_, _ = rand.Read(iv) // documented never to fail
	return encryptEasySaveUnder(password, iv, payload)
}

func encryptEasySaveUnder(password string, iv, payload []byte) ([]byte, error) {
	key, err := easySaveKey(password, iv)
	if err != nil {
		return nil, err
	}
	return encryptCBC(slices.Clone(iv), key, iv, payload)
}

// readEasySaveNote reads an IV, which a 1 follows if the password is Easy Save's default and not ours.
func readEasySaveNote(note []byte, ours *Password) (password string, iv []byte, err error) {
	switch {
	case len(note) == aes.BlockSize:
		return ours.text, note, nil
	case len(note) == aes.BlockSize+1 && note[aes.BlockSize] == 1:
		return easySavePassword, note[:aes.BlockSize], nil
	}
	return "", nil, errRecipe
}

func peelEasySave(data, note []byte, opts Options) ([]byte, error) {
	password, _, err := readEasySaveNote(note, opts.Password)
	if err != nil {
		return nil, err
	}
	if len(data) < aes.BlockSize {
		return nil, errOther
	}
	key, err := easySaveKey(password, data[:aes.BlockSize])
	if err != nil {
		return nil, err
	}
	if err := opts.takeCopies(1, len(data)); err != nil {
		return nil, err
	}
	return decryptCBC(key, data[:aes.BlockSize], data[aes.BlockSize:])
}

func joinEasySave(note, payload []byte, opts Options) ([]byte, error) {
	password, iv, err := readEasySaveNote(note, opts.Password)
	if err != nil {
		return nil, err
	}
	if err := opts.takeCopies(2, len(payload)); err != nil {
		return nil, err
	}
	return encryptEasySaveUnder(password, iv, payload)
}

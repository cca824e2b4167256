package quictransport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

const (
	helloLimit  = 4 << 10
	frameHeader = 4        // the frame's length, big-endian
	smallFrame  = 64 << 10 // is copied behind its header, to leave in the same packet
	firstBuffer = 1 << 20  // memory grows past this only as bytes really come
)

func writeFrame(w io.Writer, frame []byte) error {
	head := frame[:min(len(frame), smallFrame)]
	_, err := w.Write(frameHead(len(frame), head))
	if err == nil && len(head) < len(frame) {
		_, err = w.Write(frame[len(head):])
	}
	return err
}

func frameHead(size int, start []byte) []byte {
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, frameHeader+len(start)), uint32(size)), start...)
}

// readFrame returns io.EOF if the stream ends between frames.
func readFrame(r io.Reader, limit int) ([]byte, error) {
	size, err := readSize(r, limit)
	if err != nil {
		return nil, err
	}
	return readBody(r, size)
}

func readSize(r io.Reader, limit int) (int, error) {
	var header [frameHeader]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, err
	}
	size := int64(binary.BigEndian.Uint32(header[:]))
	if size > int64(limit) {
		return 0, fmt.Errorf("a frame of %d bytes is past the limit of %d; "+
			"check that both nodes run savescope, with the same max_file_size", size, limit)
	}
	return int(size), nil
}

func readBody(r io.Reader, size int) ([]byte, error) {
	frame, read := make([]byte, min(size, firstBuffer)), 0
	for {
		if _, err := io.ReadFull(r, frame[read:]); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
		read = len(frame)
		if read == size {
			return frame, nil
		}
		grown := make([]byte, min(int64(size), 4*int64(read)))
		copy(grown, frame)
		frame = grown
	}
}

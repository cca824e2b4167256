package layer

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"savescope/engine/internal/exactflate"
)

const (
	zipMagic      = "PK\x03\x04"
	zipEntryMagic = "PK\x01\x02"
	zipEndMagic   = "PK\x05\x06"
	zipEndSize    = 22
	zip64Magic    = "PK\x06\x07" // of the record that comes before the end record of a ZIP64
	zip64Size     = 20

	zipEncrypted  = 1 << 0
	zipDescriptor = 1 << 3 // the sizes follow the content

	maxMembers = 10_000
)

func unwrapZip(data []byte, opts Options) (unwrapped, error) {
	if !bytes.HasPrefix(data, []byte(zipMagic)) && !bytes.HasPrefix(data, []byte(zipEndMagic)) {
		return unwrapped{}, errOther
	}
	end, found := zipEnd(data)
	if !found {
		return unwrapped{}, endsEarly("zip", data)
	}
	// The stated count may be false, and the reader allocates for each entry.
	if bytes.Count(data, []byte(zipEntryMagic)) > maxMembers {
		return unwrapped{}, fmt.Errorf("it has more than %d members", maxMembers)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(end))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is ever used as a path
		return unwrapped{}, &BrokenError{"zip has a corrupt directory"}
	}
	if err := checkZipSizes(archive, uint64(len(data)), uint64(opts.MaxPayload)); err != nil {
		return unwrapped{}, err
	}
	inner := unwrapped{payload: data, borrowed: true, proved: end == len(data), members: []Member{}}
	if end == len(data) {
		inner.wrap = func(archive []byte) ([]byte, error) { return archive, nil }
	}
	var refusal error // the members after one are still read, since one of them may be broken
	for _, f := range archive.File {
		if isZipFolder(f) {
			continue
		}
		out, err := readZipMember(f, opts)
		if err != nil {
			return unwrapped{}, err
		}
		content, err := out.snug()
		refusal = cmp.Or(refusal, err)
		opts = opts.After(out.size)
		replace := func(content []byte) ([]byte, error) { return replaceZipMember(archive, f, content) }
		inner.members = append(inner.members, Member{f.Name, content, replace})
		inner.proved = inner.proved && canReadZipMember(f)
	}
	return inner, refusal
}

// zipEnd returns where the archive ends. An end record that does not follow the directory which it
// names is that of an archive stored inside this one, which was cut after it.
func zipEnd(data []byte) (end int, found bool) {
	at := bytes.LastIndex(data, []byte(zipEndMagic))
	if at < 0 || len(data)-at < zipEndSize {
		return 0, false
	}
	le := binary.LittleEndian
	size, offset, comment := le.Uint32(data[at+12:]), le.Uint32(data[at+16:]), le.Uint16(data[at+20:])
	follows := int64(offset)+int64(size) == int64(at)
	if at >= zip64Size && bytes.HasPrefix(data[at-zip64Size:], []byte(zip64Magic)) {
		record := le.Uint64(data[at-zip64Size+8:])
		follows = record < uint64(at) && bytes.HasPrefix(data[record:], []byte("PK\x06\x06"))
	}
	end = at + zipEndSize + int(comment)
	return end, follows && end <= len(data)
}

// checkZipSizes can go by the stated sizes, since the reader fails on a member that outgrows its own.
func checkZipSizes(archive *zip.Reader, stored, limit uint64) error {
	for _, f := range archive.File {
		size := f.UncompressedSize64
		if !canReadZipMember(f) {
			size = f.CompressedSize64
		}
		if size > limit {
			return errTooLarge
		}
		if f.CompressedSize64 > stored {
			return errors.New("its members overlap")
		}
		limit, stored = limit-size, stored-f.CompressedSize64
	}
	return nil
}

func isZipFolder(f *zip.File) bool {
	return strings.HasSuffix(f.Name, "/") && f.UncompressedSize64 == 0
}

func canReadZipMember(f *zip.File) bool {
	return f.Flags&zipEncrypted == 0 && (f.Method == zip.Store || f.Method == zip.Deflate) &&
		!strings.HasSuffix(f.Name, "/")
}

// readZipMember returns a member that is encrypted, or compressed in a way that we lack, as it is stored.
func readZipMember(f *zip.File, opts Options) (*output, error) {
	var r io.Reader
	var err error
	size := f.UncompressedSize64
	if canReadZipMember(f) {
		var member io.ReadCloser
		if member, err = f.Open(); err == nil {
			defer func() { _ = member.Close() }() // it only repeats an error of reading
		}
		r = member
	} else {
		r, err = f.OpenRaw()
		size = f.CompressedSize64
	}
	out := newOutput(int(f.CompressedSize64), opts)
	out.limit, out.stated = int64(size), int64(size)
	if err == nil {
		err = out.readFrom(r)
	}
	switch {
	case errors.Is(err, zip.ErrChecksum):
		return nil, &BrokenError{fmt.Sprintf("zip member %q fails its checksum", f.Name)}
	case opts.claim.Yielded():
		return nil, opts.claim.TooMuch()
	case err != nil:
		return nil, &BrokenError{fmt.Sprintf("zip member %q is corrupt", f.Name)}
	}
	return out, nil
}

// replaceZipMember copies the other members as they are stored, without compressing them again.
func replaceZipMember(archive *zip.Reader, member *zip.File, content []byte) ([]byte, error) {
	if !canReadZipMember(member) {
		return nil, fmt.Errorf("zip member %q is encrypted, or compressed in a way that we lack", member.Name)
	}
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range archive.File {
		var err error
		header := f.FileHeader
		switch {
		case f == member:
			err = writeZipMember(w, header, content)
		case isZipFolder(f):
			header.Method = zip.Store // Java deflates a folder's no bytes to two, which the writer refuses
			err = writeZipMember(w, header, nil)
		default:
			err = w.Copy(f)
		}
		if err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.SetComment(archive.Comment), w.Close())
	return out.Bytes(), err
}

// writeZipMember puts the sizes before the content, which readers of streams need for a stored member.
func writeZipMember(w *zip.Writer, header zip.FileHeader, content []byte) (err error) {
	header.CRC32, header.UncompressedSize64 = crc32.ChecksumIEEE(content), uint64(len(content))
	if header.Method == zip.Deflate {
		if content, err = deflate(content); err != nil {
			return err
		}
	}
	header.CompressedSize64, header.Flags = uint64(len(content)), header.Flags&^zipDescriptor
	member, err := w.CreateRaw(&header)
	if err != nil {
		return err
	}
	_, err = member.Write(content)
	return err
}

// zipPieces returns the deflated members. It leaves out any that is faulty, or stored before the one listed before it.
func zipPieces(data []byte, opts Options) (pieces []piece, err error) {
	end, found := 0, bytes.HasPrefix(data, []byte(zipMagic))
	if found {
		end, found = zipEnd(data)
	}
	if !found || bytes.Count(data, []byte(zipEntryMagic)) > maxMembers {
		return nil, errOther
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(end))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	if err := checkZipSizes(archive, uint64(len(data)), uint64(opts.MaxPayload)); err != nil {
		return nil, err
	}
	for _, f := range archive.File {
		start, err := f.DataOffset()
		if err != nil || f.Method != zip.Deflate || !canReadZipMember(f) ||
			start > int64(len(data))-int64(f.CompressedSize64) ||
			len(pieces) > 0 && start < int64(pieces[len(pieces)-1].end) {
			continue
		}
		stored := data[:start+int64(f.CompressedSize64)]
		opts.MaxPayload = int64(f.UncompressedSize64)
		p, err := inflatePiece(stored, int(start), opts, exactflate.Level(6))
		if err == nil {
			pieces = append(pieces, p)
		} else if isRefusal(err) && !errors.Is(err, errTooLarge) { // that one only says that its stated size is wrong
			return nil, err
		}
	}
	return pieces, nil
}

func splitZip(data []byte, opts Options, like []byte) (payload, note []byte, ok bool) {
	pieces, err := zipPieces(data, opts)
	if err != nil {
		return nil, nil, false
	}
	return splitPieces(data, pieces, like, opts)
}

func peelZip(data, note []byte, opts Options) ([]byte, error) {
	pieces, err := zipPieces(data, opts)
	if err != nil {
		return nil, err
	}
	return peelPieces(data, pieces, note, opts)
}

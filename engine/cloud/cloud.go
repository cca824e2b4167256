// Package cloud keeps saves in S3-compatible storage, as the bytes on disk, and reads them back.
//
// A Bucket makes one try at an upload, and a few at a read. A Queue is the pipeline's Uploader, and keeps trying; a
// node has a queue of its own, in its history. The package never deletes an object, and talks to nothing but the
// endpoint.
package cloud

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"savescope/engine/envelope"
)

// minRate is the rate, in bytes a second, below which a transfer counts as stalled.
const minRate = 16 << 10

// Bucket is a prefix in a bucket. It is safe for concurrent use.
type Bucket struct {
	config    Config
	host      string
	client    *minio.Core
	transport *http.Transport
}

// Open checks a Config. It reads no credentials and makes no request.
func Open(c Config) (*Bucket, error) {
	if c.Endpoint == "" || c.Bucket == "" {
		return nil, errors.New("uploads need both cloud.endpoint and cloud.bucket")
	}
	endpoint, err := c.url()
	if err = cmp.Or(err, c.Check()); err != nil {
		return nil, err
	}
	b, secure := &Bucket{config: c, host: endpoint.Host}, endpoint.Scheme == "https"
	b.transport, err = minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	b.client, err = newClient(c, c.Region, b.transport)
	if err != nil {
		return nil, err
	}
	return b, nil
}

// newClient returns a client that makes one try at each request. With no region, it asks the server for it.
func newClient(c Config, region string, transport http.RoundTripper) (*minio.Core, error) {
	endpoint, err := c.url()
	if err != nil {
		return nil, err
	}
	return minio.NewCore(endpoint.Host, &minio.Options{
		Creds:      credentials.New(staticKeys{}),
		Secure:     endpoint.Scheme == "https",
		Region:     region,
		Transport:  noWebPages{transport},
		MaxRetries: 1,
	})
}

// Close drops the connections that are idle.
func (b *Bucket) Close() { b.transport.CloseIdleConnections() }

func withTransferTimeout(ctx context.Context, size int64) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, time.Minute+time.Duration(size/minRate)*time.Second)
}

// Put uploads a file whose hash is o.SHA256. The server is given that and an MD5 to check. Doing it twice does no harm.
func (b *Bucket) Put(ctx context.Context, o Object, file []byte) error {
	key, err := o.key(b.config.root())
	if err != nil {
		return err
	} else if envelope.Sum(file) != o.SHA256 {
		return errors.New("the file does not have the SHA-256 that was given")
	}
	ctx, cancel := withTransferTimeout(ctx, int64(len(file)))
	defer cancel()
	sum := md5.Sum(file)
	// DisableContentSha256 only turns off signing in chunks, in favour of the hash that is given here.
	stored, err := b.client.PutObject(ctx, b.config.Bucket, key, bytes.NewReader(file), int64(len(file)),
		base64.StdEncoding.EncodeToString(sum[:]), o.SHA256.String(),
		minio.PutObjectOptions{DisableContentSha256: true})
	if err == nil && stored.ETag == "" { // as from a web server that says OK to anything
		return b.notS3()
	}
	return b.explain(err)
}

// Listing is what a bucket holds.
type Listing struct {
	Objects []Object  `json:"uploads"` // by slot, then oldest first
	Sets    []Object  `json:"sets"`    // the lists of whole saves, by set, then oldest first
	Refused []Refusal `json:"refused"`
}

// Refusal is a key in the bucket that is not that of a usable save.
type Refusal struct {
	Key    string `json:"key"`
	Reason string `json:"reason"`
}

// List returns every node's uploads within a scope: a slot, a directory, or "" for all. Only the last has Sets.
// A request that fails with a temporary error is tried a few times.
func (b *Bucket) List(ctx context.Context, scope string) (Listing, error) {
	if scope == "" {
		return b.list(ctx, "")
	}
	return b.list(ctx, escape(scope)+"/")
}

// ListSets returns the lists of all saves of sets.
func (b *Bucket) ListSets(ctx context.Context) (Listing, error) { return b.list(ctx, listsDir) }

func (b *Bucket) list(ctx context.Context, dir string) (Listing, error) {
	root := b.config.root()
	var l Listing
	for token := ""; ; {
		p, err := b.listPage(ctx, root+dir, token, fullPage)
		if err != nil {
			return Listing{}, err
		}
		for _, info := range p.objects {
			l.add(root, info)
		}
		if p.next == "" {
			break
		}
		token = p.next
	}
	slices.SortStableFunc(l.Objects, bySlotAndTime)
	slices.SortStableFunc(l.Sets, bySlotAndTime)
	return l, nil
}

// bySlotAndTime puts last the copy that was uploaded when a slot left its set, which has the time of the first copy.
func bySlotAndTime(a, b Object) int {
	alone := func(o Object) int {
		if o.InSet {
			return 0
		}
		return 1
	}
	return cmp.Or(strings.Compare(a.Slot, b.Slot), a.Time.Compare(b.Time), alone(a)-alone(b))
}

func (l *Listing) add(root string, info minio.ObjectInfo) {
	if strings.HasSuffix(info.Key, "/") { // This is how consoles make a folder.
		return
	}
	if strings.HasPrefix(info.Key, root+partsDir) {
		return
	}
	o, err := parseKey(root, info.Key)
	if err != nil {
		l.Refused = append(l.Refused, Refusal{info.Key, err.Error()})
		return
	}
	o.Size = info.Size
	if o.Kind == SetList {
		l.Sets = append(l.Sets, o)
	} else {
		l.Objects = append(l.Objects, o)
	}
}

// Get returns the file of an Object that List gave, checked against its hash. It reads at most o.Size bytes.
// A download that fails with a temporary error is tried a few times.
func (b *Bucket) Get(ctx context.Context, o Object) ([]byte, error) {
	var file []byte
	err := b.retryRead(ctx, func() (err error) {
		file, err = b.download(ctx, o)
		return err
	})
	return file, err
}

func (b *Bucket) download(ctx context.Context, o Object) ([]byte, error) {
	ctx, cancel := withTransferTimeout(ctx, o.Size)
	defer cancel()
	body, _, _, err := b.client.GetObject(ctx, b.config.Bucket, o.Key, minio.GetObjectOptions{})
	if err != nil {
		return nil, err
	}
	file, err := io.ReadAll(io.LimitReader(body, o.Size))
	err = errors.Join(err, body.Close())
	switch {
	case err != nil:
		return nil, err
	case envelope.Sum(file) == o.SHA256:
		return file, nil
	case int64(len(file)) < o.Size: // An answer that states no length can end early with no error.
		return nil, io.ErrUnexpectedEOF
	}
	return nil, errAltered
}

var errAltered = errors.New("the copy in the bucket does not have the SHA-256 in its key, " +
	"so it was altered or damaged; choose another version")

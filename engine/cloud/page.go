package cloud

import (
	"context"
	"net/http"

	"github.com/minio/minio-go/v7"
)

const (
	fullPage      = 1000    // The most keys that S3 lists in one answer.
	fullPageBytes = 1 << 20 // About the size of that answer, when the keys are long.
)

// page is one answer to a listing.
type page struct {
	objects []minio.ObjectInfo
	next    string // The token of the next page, or "" after the last.
}

// listPage returns up to size keys that start with a prefix. The token is "" for the first page.
func (b *Bucket) listPage(ctx context.Context, prefix, token string, size int) (page, error) {
	var result minio.ListBucketV2Result
	err := b.retryRead(ctx, func() error {
		ctx, cancel := withTransferTimeout(ctx, fullPageBytes)
		defer cancel()
		region, err := b.client.GetBucketLocation(ctx, b.config.Bucket) // The client remembers it.
		if err != nil {
			return err
		}
		client, err := newClient(b.config, region, withContext{ctx, b.transport})
		if err != nil {
			return err
		}
		result, err = client.ListObjectsV2(b.config.Bucket, prefix, "", token, "", size)
		return err
	})
	switch {
	case err != nil:
		return page{}, err
	case !result.IsTruncated:
		return page{objects: result.Contents}, nil
	case result.NextContinuationToken == token: // The listing would never end.
		return page{}, b.notS3()
	}
	return page{result.Contents, result.NextContinuationToken}, nil
}

// withContext gives requests a context. The call of minio-go that lists one page takes none, and the calls that
// take one cannot go on from a page that failed.
type withContext struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t withContext) RoundTrip(r *http.Request) (*http.Response, error) {
	return t.next.RoundTrip(r.WithContext(t.ctx))
}

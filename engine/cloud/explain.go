package cloud

import (
	"context"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
)

// ErrDenied means that the credentials have no permission for a request, as when they may only upload.
var ErrDenied = errors.New("denies these credentials access")

var errWebPage = errors.New("the answer is a web page")

// noWebPages fails a request that is answered by a web page, such as a hotel's login page. A page that is valid XML
// would otherwise look like an empty listing.
type noWebPages struct{ http.RoundTripper }

func (t noWebPages) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := t.RoundTripper.RoundTrip(r)
	if err == nil && answer.StatusCode == http.StatusOK &&
		strings.HasPrefix(answer.Header.Get("Content-Type"), "text/html") {
		return nil, errors.Join(errWebPage, answer.Body.Close())
	}
	return answer, err
}

// explain returns an error that says what failed and what to do. The same fault always gets the same text.
func (b *Bucket) explain(err error) error {
	if refusal, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return b.refused(refusal)
	}
	_, unanswered := errors.AsType[*url.Error](err)
	if !unanswered && (cutShort(err) || errors.As(err, new(*net.OpError))) {
		return fmt.Errorf("the answer from %s broke off; check the network, and try again", b.host)
	}
	emptyAnswer := err == io.EOF //nolint:errorlint // The XML decoder returns it unwrapped for an empty answer.
	if errors.Is(err, errWebPage) || errors.As(err, new(*xml.SyntaxError)) || emptyAnswer {
		return b.notS3()
	} else if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("cannot reach %s (no answer in time); check cloud.endpoint and the network", b.host)
	}
	failed, ok := errors.AsType[*url.Error](err)
	if !ok || errors.Is(err, context.Canceled) {
		return err
	}
	cause := failed.Err
	if op, ok := errors.AsType[*net.OpError](cause); ok { // without the local port
		cause = op.Err
	} else if closedEarly(failed) { // The words for that differ for each key.
		cause = errors.New("it closed the connection")
	}
	switch {
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		return fmt.Errorf("%s does not speak TLS; to do without, put http:// before cloud.endpoint", b.host)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("the certificate of %s is not trusted (%w); SSL_CERT_FILE can name your own authority's",
			b.host, cause)
	}
	return fmt.Errorf("cannot reach %s (%w); check cloud.endpoint and the network", b.host, cause)
}

func (b *Bucket) notS3() error {
	return fmt.Errorf("%s does not answer as an S3 server does; check cloud.endpoint", b.host)
}

// refused leaves out the server's own message, which can quote the request's credentials.
func (b *Bucket) refused(r minio.ErrorResponse) error {
	switch r.Code {
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "ExpiredToken":
		return fmt.Errorf("%s refuses the credentials (%s); check the AWS variables or the credentials file",
			b.host, r.Code)
	case "AccessDenied", "AllAccessDisabled":
		const advice = "check its name and their permissions"
		return fmt.Errorf("%s %w to the bucket %s; %s", b.host, ErrDenied, b.config.Bucket, advice)
	case "NoSuchBucket":
		return fmt.Errorf("there is no bucket %s on %s; create it, or correct cloud.bucket", b.config.Bucket, b.host)
	case "RequestTimeTooSkewed":
		return fmt.Errorf("this machine's clock is too far from that of %s; set the date, time and time zone", b.host)
	case "AuthorizationHeaderMalformed", "InvalidRegion", "PermanentRedirect":
		return fmt.Errorf("%s has the bucket in another region (%s); correct cloud.region, or clear it", b.host, r.Code)
	case "BadDigest", "InvalidDigest", "XAmzContentSHA256Mismatch":
		return fmt.Errorf("%s refuses the upload's checksum (%s): it was altered on its way", b.host, r.Code)
	case "NoSuchKey":
		return errors.New("the upload is no longer in the bucket")
	}
	return fmt.Errorf("%s answers %.60s (HTTP %d); if that lasts, check that cloud.endpoint is an S3 server's",
		b.host, r.Code, r.StatusCode)
}

package cloud

import (
	"errors"
	"io/fs"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// Config says where uploads go. It holds no secret.
type Config struct {
	Endpoint string `toml:"endpoint" json:"endpoint"` // HOST[:PORT], with http:// before it for no TLS
	Bucket   string `toml:"bucket" json:"bucket"`
	Prefix   string `toml:"prefix" json:"prefix"` // a folder in the bucket; optional
	Region   string `toml:"region" json:"region"` // optional: the server is asked
}

const maxPrefixLen = 512

// Check says what is wrong with the fields that are set. It quotes none, since a wrong one may hold a secret.
func (c Config) Check() error {
	if _, err := c.url(); err != nil && c.Endpoint != "" {
		return err
	}
	prefix := strings.Trim(c.Prefix, "/")
	switch {
	case c.Bucket != "" && (s3utils.CheckValidBucketName(c.Bucket) != nil || strings.Contains(c.Bucket, ":")):
		return errors.New("give the bucket's name alone: 3 to 63 letters, digits, dots and hyphens")
	case prefix != "" && !isValidPrefix(prefix):
		return errors.New("give a prefix such as foundry/playtest, of up to 512 bytes, with no .. and no backslash")
	case !regexp.MustCompile(`^[\w-]*$`).MatchString(c.Region):
		return errors.New("give a region such as eu-west-1")
	}
	return nil
}

func isValidPrefix(prefix string) bool {
	isPath := fs.ValidPath(prefix) && prefix != "."
	return isPath && len(prefix) <= maxPrefixLen && !strings.ContainsFunc(prefix, isAmbiguous)
}

// isAmbiguous reports whether servers differ on what a character means in a key.
func isAmbiguous(r rune) bool { return r == '\\' || unicode.IsControl(r) }

// String is the address of the prefix.
func (c Config) String() string {
	u, err := c.url()
	if err != nil {
		return c.Bucket
	}
	return strings.TrimRight(u.String()+"/"+c.Bucket+"/"+c.root(), "/")
}

func (c Config) url() (*url.URL, error) {
	text := c.Endpoint
	if strings.Contains(text, "@") {
		return nil, errors.New("an endpoint takes no user or password; put those in AWS_ACCESS_KEY_ID and " +
			"AWS_SECRET_ACCESS_KEY")
	} else if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || !isBareHost(u) || strings.ContainsAny(text, "?#") {
		return nil, errors.New("give an endpoint such as s3.example.com or http://127.0.0.1:8333, with no " +
			"bucket or path")
	}
	return &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host)}, nil
}

// isBareHost reports whether a URL is that of a web server, with no path.
func isBareHost(u *url.URL) bool {
	return (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != "" && strings.Trim(u.Path, "/") == ""
}

// root is what every key starts with.
func (c Config) root() string {
	return strings.TrimLeft(strings.TrimRight(c.Prefix, "/")+"/", "/")
}

package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/ini.v1"
)

// staticKeys reads the AWS variables or else the credentials file, for each request, so that a corrected file needs no
// restart. minio-go's own reader of that file would also run a credential_process and call a sign-on portal.
type staticKeys struct{}

func (staticKeys) IsExpired() bool { return true }

func (k staticKeys) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	return k.Retrieve()
}

func (staticKeys) Retrieve() (credentials.Value, error) {
	keys := keysFrom(func(name string) string { return os.Getenv(strings.ToUpper(name)) })
	switch {
	case keys.AccessKeyID == "" && keys.SecretAccessKey == "":
		return keysInFile()
	case keys.AccessKeyID == "" || keys.SecretAccessKey == "":
		return credentials.Value{},
			errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both")
	}
	return keys, nil
}

func keysFrom(get func(name string) string) credentials.Value {
	return credentials.Value{
		AccessKeyID:     strings.TrimSpace(get("aws_access_key_id")),
		SecretAccessKey: strings.TrimSpace(get("aws_secret_access_key")),
		SessionToken:    strings.TrimSpace(get("aws_session_token")), SignerType: credentials.SignatureV4,
	}
}

func keysInFile() (none credentials.Value, _ error) {
	const missing = "there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	path := os.Getenv("AWS_SHARED_CREDENTIALS_FILE")
	if path == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return none, fmt.Errorf("%s (%w)", missing, err)
		}
		path = filepath.Join(home, ".aws", "credentials")
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return none, fmt.Errorf("%s, or put them in %s", missing, path)
	} else if err != nil {
		return none, fmt.Errorf("read the credentials: %w", err)
	}
	var file *ini.File
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil {
		options := ini.LoadOptions{InsensitiveKeys: true, SpaceBeforeInlineComment: true, IgnoreContinuation: true}
		file, err = ini.LoadSources(options, data)
	}
	if err != nil { // The error is left out, since it quotes a line that may hold a secret.
		return none, fmt.Errorf("%s has a line that is neither [profile] nor name = value; correct that file", path)
	}
	profile := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	keys := keysFrom(func(name string) string { return file.Section(profile).Key(name).Value() })
	if keys.AccessKeyID == "" || keys.SecretAccessKey == "" {
		return none, fmt.Errorf("[%s] in %s needs aws_access_key_id and aws_secret_access_key; roles, sign-on and "+
			"credential_process are not used", profile, path)
	}
	return keys, nil
}

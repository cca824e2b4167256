package api

import (
	"time"
)

// UploadState is how a slot stands with the bucket.
type UploadState string

// The upload states.
const (
	Uploaded     UploadState = "uploaded" // every good version was, and no check has missed the newest
	UploadQueued UploadState = "queued"
	UploadFailed UploadState = "failed" // the last try did
)

// CloudStatus is a node's uploads.
type CloudStatus struct {
	Destination string `json:"destination"`
	Waiting     int    `json:"waiting"`         // versions
	Error       string `json:"error,omitempty"` // the latest that no success has made good

	// Checked is when the bucket was last searched for each slot's newest good version. It is zero if it never was.
	// What that search missed counts in Waiting until it has been uploaded again.
	Checked     time.Time `json:"checked,omitzero"`
	Checking    bool      `json:"checking,omitzero"`     // The first check since uploads started has not ended.
	CheckError  string    `json:"check_error,omitempty"` // Why the last check failed, if it did.
	CheckDenied bool      `json:"check_denied,omitzero"` // It failed because the credentials may not list the bucket.
}

// UploadStatus is a slot's uploads.
type UploadStatus struct {
	State   UploadState `json:"state"`
	Version int         `json:"version"` // the latest that was uploaded
	Waiting int         `json:"waiting"`
	Error   string      `json:"error,omitempty"`
}

package words

import (
	"cmp"
	"fmt"

	"savescope/engine/api"
)

// Cloud says where a node's uploads go, and how many wait.
func Cloud(s api.Status) string {
	c := s.Cloud
	switch {
	case c.Waiting == 0 && c.Error != "":
		return cmp.Or(c.Destination, "no bucket")
	case c.Waiting == 0:
		return c.Destination + ", " + bucketCheck(s)
	case s.Paused:
		return fmt.Sprintf("%s, %s to upload when the node is resumed", c.Destination, Count(c.Waiting, "version"))
	case !s.Running:
		return fmt.Sprintf("%s, %s to upload when the node runs", c.Destination, Count(c.Waiting, "version"))
	}
	return fmt.Sprintf("%s, %s to upload", c.Destination, Count(c.Waiting, "version"))
}

// bucketCheck says how sure a node that has nothing to upload is of what the bucket holds.
func bucketCheck(s api.Status) string {
	c := s.Cloud
	confirmed := "never confirmed in the bucket"
	if !c.Checked.IsZero() {
		confirmed = "last confirmed in the bucket at " + Clock(c.Checked)
	}
	switch {
	case c.Checking:
		return "checking the bucket"
	case c.CheckDenied:
		return "nothing to upload; could not check the bucket, as the credentials may not list it; " + confirmed
	case c.CheckError != "":
		return "nothing to upload; could not check the bucket; " + confirmed
	case !s.Running || s.Paused || c.Checked.IsZero():
		return "nothing to upload; " + confirmed
	}
	return "up to date, checked at " + Clock(c.Checked)
}

// UploadProblem is the last error of a node's uploads or of its check of the bucket, or "".
// Credentials that may only upload can be someone's choice, so they are no problem.
func UploadProblem(c *api.CloudStatus) string {
	switch {
	case c == nil:
		return ""
	case c.Error != "":
		return "upload: " + c.Error
	case c.CheckError != "" && !c.CheckDenied:
		return "check the bucket: " + c.CheckError
	}
	return ""
}

// Upload describes a slot's uploads, or returns "".
func Upload(u *api.UploadStatus) string {
	switch {
	case u == nil:
		return ""
	case u.State == api.Uploaded:
		return fmt.Sprintf("uploaded @%d", u.Version)
	case u.State == api.UploadQueued:
		return fmt.Sprintf("%d to upload", u.Waiting)
	case u.Waiting == 0:
		return "upload failed"
	}
	return fmt.Sprintf("upload failed, %d to retry", u.Waiting)
}

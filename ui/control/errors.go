package control

import (
	"errors"
	"net/http"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

var (
	// ErrReadOnly is the answer of a ReadOnly node to an operation that mutates.
	ErrReadOnly = errors.New("this screen is read-only")
	// ErrOlderNode means that the node is running, but is of a release that does not speak HTTP on its socket.
	ErrOlderNode = errors.New("the running node is of an older savescope; restart it")
	// ErrUnknownOperation means that the node's table has no row of that name.
	ErrUnknownOperation = errors.New("the running node has no such operation")
	// ErrBadRequest means that the node could not read a request.
	ErrBadRequest = errors.New("the node cannot read the request")
	// ErrBadSetting means that Configure was given a key or a value that is not allowed.
	ErrBadSetting = errors.New("a setting is wrong")
)

// codeFailed is the code of every error that errorCodes does not list.
const codeFailed = "failed"

// errorCodes are the errors that errors.Is still finds after they have crossed the socket. The first match counts.
var errorCodes = []struct {
	code   string
	status int
	err    error
}{
	{"closed", http.StatusServiceUnavailable, api.ErrClosed},
	{"read_only", http.StatusForbidden, ErrReadOnly},
	{"unknown_operation", http.StatusNotFound, ErrUnknownOperation},
	{"bad_request", http.StatusBadRequest, ErrBadRequest},
	{"bad_setting", http.StatusUnprocessableEntity, ErrBadSetting},
	{"not_in_history", http.StatusNotFound, history.ErrNotFound},
	{"damaged", http.StatusUnprocessableEntity, history.ErrDamaged},
	{"history_locked", http.StatusConflict, history.ErrLocked},
	{"slot_changed", http.StatusConflict, slot.ErrChanged},
	{"slot_locked", http.StatusConflict, slot.ErrLocked},
	{"no_conflict", http.StatusConflict, replica.ErrNoConflict},
	{"half_written", http.StatusConflict, api.ErrHalfWritten},
}

// remoteError is an error as it crosses the socket.
type remoteError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// toRemote also returns the HTTP status that goes with the error.
func toRemote(err error) (*remoteError, int) {
	for _, known := range errorCodes {
		if errors.Is(err, known.err) {
			return &remoteError{Code: known.code, Message: err.Error()}, known.status
		}
	}
	return &remoteError{Code: codeFailed, Message: err.Error()}, http.StatusUnprocessableEntity
}

func (e *remoteError) Error() string { return e.Message }

// Unwrap returns the error that the code stands for, if there is one.
func (e *remoteError) Unwrap() error {
	for _, known := range errorCodes {
		if known.code == e.Code {
			return known.err
		}
	}
	return nil
}

// badSettingError is an ErrBadSetting with the engine's own message.
type badSettingError struct{ error }

func (e badSettingError) Unwrap() []error { return []error{e.error, ErrBadSetting} }

package control

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

// handler answers "POST /NAME" by calling that operation on a node.
type handler struct{ node Node }

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call, err := readCall(r)
	if err == nil {
		err = h.do(r.Context(), call)
	}
	if err != nil {
		writeError(w, err)
		return
	}
	if content, raw := call.reply.(*[]byte); raw {
		writeBody(w, http.StatusOK, rawType, *content)
		return
	}
	body, err := json.Marshal(call.reply, jsonOptions)
	if err != nil {
		writeError(w, fmt.Errorf("encode the reply to %s: %w", call.name, err))
		return
	}
	writeBody(w, http.StatusOK, jsonType, body)
}

// do makes the call in a goroutine of its own. Package http would recover from a panic in this one, and the node would
// then go on with its work half done and its locks held.
func (h handler) do(ctx context.Context, call *Call) error {
	done := make(chan error, 1)
	go func() { done <- h.node.Do(ctx, call) }()
	return <-done
}

func readCall(r *http.Request) (*Call, error) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	op, known := table[name]
	if !known {
		return nil, fmt.Errorf("%w: %q; if it is of an older savescope, restart it", ErrUnknownOperation, name)
	}
	call := op.emptyCall()
	if err := readRequest(r, call); err != nil {
		return nil, fmt.Errorf("%w to %s: %w", ErrBadRequest, name, err)
	}
	return call, nil
}

func readRequest(r *http.Request, call *Call) error {
	if r.Method != http.MethodPost {
		return errors.New("the method must be POST")
	}
	body, err := readBody(r.Body, r.ContentLength)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	hasContent := query.Has(requestParameter)
	text := body
	if hasContent {
		text = []byte(query.Get(requestParameter))
	}
	if len(text) > 0 {
		// A misspelt field is refused, since to ignore one such as dry_run would do harm.
		err := json.Unmarshal(text, call.request,
			jsonOptions, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true))
		if err != nil {
			return err
		}
	}
	switch content := call.content(); {
	case content != nil && hasContent:
		*content = body
	case content != nil:
		return fmt.Errorf("the body must be the file's content, and the JSON must be in ?%s=", requestParameter)
	case hasContent:
		return errors.New("it takes no file's content, so the JSON must be the body")
	}
	return nil
}

func writeError(w http.ResponseWriter, failure error) {
	remote, status := toRemote(failure)
	body, err := json.Marshal(remote, jsonOptions)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	writeBody(w, status, jsonType, body)
}

func writeBody(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // it fails only if the client has gone, and then there is no one to tell
}

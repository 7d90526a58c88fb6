package transport

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"hench/internal/forge"
)

// maxMessage bounds the characters of a forge's message.
const maxMessage = 300

// StatusError is a reply that is not a success. It wraps the error of package forge that its status stands for, if there is one.
type StatusError struct {
	Status  int
	Message string // the forge's, on one line
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s (HTTP %d)", e.Message, e.Status)
	if kind := e.Unwrap(); kind != nil {
		return kind.Error() + ": " + text
	}
	return text
}

func (e *StatusError) Unwrap() error {
	switch {
	case e.Status == http.StatusNotFound, e.Status == http.StatusGone:
		return forge.ErrNotFound
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		return forge.ErrDenied
	case e.Status == http.StatusRequestTimeout, e.Status >= http.StatusInternalServerError:
		return forge.ErrUnavailable
	}
	return nil
}

// Error turns the outcome of a call through [Client] into nil, or an error that wraps
// forge.ErrNotFound, ErrDenied or ErrUnavailable where one of those fits.
// Either argument may be nil, and an SDK may have read the body.
func Error(resp *http.Response, err error) error {
	// The URL is left out, since a download's URL holds a signature.
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	switch {
	case resp == nil:
		return err
	case resp.StatusCode >= http.StatusMultipleChoices:
		return &StatusError{Status: resp.StatusCode, Message: message(resp)}
	case err != nil:
		return fmt.Errorf("%w: read its reply: %w", forge.ErrUnavailable, err)
	}
	return nil
}

// message returns what a reply says is wrong, fit for a terminal.
func message(resp *http.Response) string {
	var parts []string
	if data := bodyOf(resp); gjson.ValidBytes(data) {
		reply := gjson.ParseBytes(data)
		for _, part := range append([]gjson.Result{reply.Get("message")}, reply.Get("errors").Array()...) {
			text := cmp.Or(part.Str, part.Get("message").Str, strings.TrimSpace(part.Get("field").Str+" "+part.Get("code").Str))
			if text != "" && !slices.Contains(parts, text) {
				parts = append(parts, text)
			}
		}
	}
	words := strings.FieldsFunc(strings.Join(parts, ": "), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	text := []rune(strings.Join(words, " "))
	return cmp.Or(string(text[:min(len(text), maxMessage)]), http.StatusText(resp.StatusCode))
}

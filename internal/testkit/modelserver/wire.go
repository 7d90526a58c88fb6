package modelserver

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// sendEvent writes a server-sent event that is named for its type. fields start with a comma.
func sendEvent(w http.ResponseWriter, event, fields string, args ...any) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event, event, fmt.Sprintf(fields, args...))
}

// sendData writes a server-sent event that has no name.
func sendData(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: "+format+"\n\n", args...)
}

func sendJSON(w http.ResponseWriter, status int, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, format, args...)
}

// toJSON panics on a value that has no JSON form, which is a mistake in the script.
func toJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

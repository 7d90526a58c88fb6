package agent

import (
	"errors"
	"testing"
)

func failureCases() map[Failure]string {
	return map[Failure]string{
		{Status: 401, Words: "rate limit"}:                                                     "log in",
		{Status: 400, Words: "API key not valid"}:                                              "log in",
		{Words: "Authentication failed (HTTP 403)."}:                                           "log in",
		{Status: 429, Words: "insufficient_quota"}:                                             "permanent",
		{Status: 429, Words: "Your prepayment credits are depleted."}:                          "permanent",
		{Words: "404 no such model"}:                                                           "permanent",
		{Words: "last status: 429 Too Many Requests"}:                                          "limit",
		{Words: `{"code":429,"message":"retry in 2h"}`}:                                        "limit 11:36",
		{Status: 429, Words: "retry in 2h", Reset: testNow()}:                                  "limit 09:36",
		{Cause: OldVersion, Status: 429, Words: "rate limit"}:                                  "permanent",
		{Cause: Outage, Words: "sign in again"}:                                                "transient",
		{Status: 400, Words: "version 2.2.0 or newer is required"}:                             "permanent",
		{Status: 403, Words: "This organization has been disabled."}:                           "permanent",
		{Words: "Your workspace is out of credits."}:                                           "limit",
		{Words: "Failed to refresh token: 503 Service Unavailable"}:                            "transient",
		{Words: "Failed to refresh token: 401 Unauthorized"}:                                   "log in",
		{Words: "Your access token could not be refreshed. Please log out and sign in again."}: "log in",
		{Status: 401, Words: "another Claude Code process is refreshing it; sign in again"}:    "transient",
		{Status: 529}: "transient",
		{Words: "Reconnecting... 1/5 (unexpected status 503)"}:  "transient",
		{Words: "connect ECONNREFUSED 127.0.0.1:443"}:           "transient",
		{Status: 400, Words: "prompt is too long"}:              "ordinary",
		{Words: "TypeError at main.js:429:17\n500 | const a=1"}: "ordinary",
		{}: "ordinary",
	}
}

func TestSort(t *testing.T) {
	for f, want := range failureCases() {
		f.Login = "log in"
		var got string
		switch e, sorted := errors.AsType[*Error](f.Sort(testNow())); {
		case !sorted:
			got = "ordinary"
		case e.Fix == f.Login:
			got = e.Fix
		case !e.Reset.IsZero():
			got = "limit " + e.Reset.UTC().Format("15:04")
		default:
			got = map[Class]string{Transient: "transient", Limit: "limit", Permanent: "permanent"}[e.Class]
		}
		if got != want {
			t.Errorf("%+v is %s, want %s", f, got, want)
		}
	}
}

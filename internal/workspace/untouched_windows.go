package workspace

import "time"

// untouched cannot tell on Windows, where a program can set all of a file's times.
func untouched(string, string, time.Time, map[string]bool) bool { return false }

package rank

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Finding is something that SourceVision has found in a project.
type Finding struct {
	Text     string   `json:"text"`
	Severity string   `json:"severity"`
	Scope    string   `json:"scope"` // a zone, a file, or "global"
	Related  []string `json:"related"`
}

// Findings is a project's findings, by the files that they bear on.
type Findings struct {
	ofFile, ofZone map[string][]Finding
	zoneOf         map[string]string
}

// ReadFindings reads SourceVision's analysis of a project.
// The prefix is the project's folder from root, and is empty or ends in a slash.
// A project with no analysis has no findings.
func ReadFindings(root, prefix string) (Findings, error) {
	for _, folder := range []string{".ndx/sourcevision", ".sourcevision"} {
		name := path.Join(prefix, folder, "zones.json")
		if info := statUnlinked(root, name); info == nil || !info.Mode().IsRegular() {
			continue
		}
		data, err := fs.ReadFile(os.DirFS(root), name)
		findings, parseErr := parseFindings(data, prefix)
		if err != nil || parseErr != nil {
			return Findings{}, fmt.Errorf("read %s: %w", name, errors.Join(err, parseErr))
		}
		return findings, nil
	}
	return Findings{}, nil
}

func parseFindings(data []byte, prefix string) (Findings, error) {
	var analysis struct {
		Zones []struct {
			ID    string   `json:"id"`
			Files []string `json:"files"`
		} `json:"zones"`
		Findings []Finding `json:"findings"`
	}
	err := json.Unmarshal(data, &analysis)
	f := Findings{map[string][]Finding{}, map[string][]Finding{}, map[string]string{}}
	for _, zone := range analysis.Zones {
		for _, name := range zone.Files {
			f.zoneOf[prefix+name] = zone.ID
		}
	}
	for _, finding := range analysis.Findings {
		f.ofZone[finding.Scope] = append(f.ofZone[finding.Scope], finding)
		for _, name := range append(finding.Related, finding.Scope) {
			f.ofFile[prefix+name] = append(f.ofFile[prefix+name], finding)
		}
	}
	return f, err
}

// For returns the findings that name one of the files, and then those of their zones.
func (f Findings) For(paths []string) []Finding {
	var own, zones []Finding
	for _, name := range paths {
		own = append(own, f.ofFile[name]...)
		if zone, zoned := f.zoneOf[name]; zoned {
			zones = append(zones, f.ofZone[zone]...)
		}
	}
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(append(own, zones...), func(finding Finding) bool {
		text := strings.TrimSpace(finding.Text)
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}

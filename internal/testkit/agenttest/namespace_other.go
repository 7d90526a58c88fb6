//go:build !linux

package agenttest

import "errors"

func enterNamespace() error { return errors.New("network namespaces need Linux") }

package gitea_test

import (
	"testing"

	"hench/internal/forge/gitea"
	"hench/internal/testkit/forgetest"
	"hench/internal/testkit/giteaserver"
)

func TestContract(t *testing.T) {
	t.Parallel()
	giteaserver.Require(t)
	forgetest.Contract(t, func(t *testing.T) forgetest.Site { return giteaserver.NewSite(t) }, gitea.Open)
}

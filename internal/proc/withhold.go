package proc

import (
	"os"
	"slices"
	"strings"
)

// Withhold removes secrets from the environment that later processes inherit, and
// returns the changed variables as they were, each KEY=value. It unsets the named variables.
// From other variables it cuts only the secret, since programs such as git need some of them to exist.
func Withhold(names, secrets []string) (withheld []string) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		rest := value
		for _, secret := range secrets {
			rest = strings.ReplaceAll(rest, secret, "")
		}
		switch {
		case slices.Contains(names, name):
			_ = os.Unsetenv(name) // the name is valid, since it is there
		case rest != value:
			_ = os.Setenv(name, rest)
		default:
			continue
		}
		withheld = append(withheld, variable)
	}
	blockInspection()
	return withheld
}

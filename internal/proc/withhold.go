package proc

import (
	"os"
	"slices"
	"strings"
)

// Withhold keeps secrets from the processes that start from now on, and returns the variables that held them, each KEY=value.
// The named variables go. Any other loses only the secret, since programs such as git count on some being there.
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
	closeToInspection()
	return withheld
}

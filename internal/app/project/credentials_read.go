package project

import (
	"os"
	"strings"
)

// ReadCredentials returns the forges' tokens as TakeCredentials does, but leaves them in the environment.
// It unsets them for a moment, so no other goroutine may be running.
func ReadCredentials() Credentials {
	c := TakeCredentials()
	for _, variable := range c.env {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value) // the variable was set a moment ago, so it is valid
	}
	return c
}

// Env lists the variables that held the tokens, each KEY=value.
func (c Credentials) Env() []string { return c.env }

// Secrets lists the tokens.
func (c Credentials) Secrets() []string { return c.secrets }

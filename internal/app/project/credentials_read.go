package project

import (
	"os"
	"strings"
)

// ReadCredentials is TakeCredentials for a process that may have to take them later. It leaves the environment as it was.
// Call it before anything else that runs beside the caller.
func ReadCredentials() Credentials {
	c := TakeCredentials()
	for _, variable := range c.env {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value) // it was there a moment ago
	}
	return c
}

// Env lists the variables that held the tokens, each KEY=value.
func (c Credentials) Env() []string { return c.env }

// Secrets lists the tokens.
func (c Credentials) Secrets() []string { return c.secrets }

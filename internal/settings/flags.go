package settings

import (
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// AddFlags defines the flag of each setting that has one, with its value in defaults as the default.
// The flags only check and keep what they are given, for ApplyFlags.
func AddFlags(flags *pflag.FlagSet, defaults *Settings) {
	for _, s := range defaults.Table() {
		if s.Flag == "" {
			continue
		}
		flag := flags.VarPF(s.flagValue(), s.Flag, "", s.Help)
		if s.Value.Type() == "bool" {
			flag.NoOptDefVal = "true"
		}
	}
}

// ApplyFlags lays the flags that were given over s.
func (s *Settings) ApplyFlags(flags *pflag.FlagSet) error {
	for _, setting := range s.Table() {
		if flags.Changed(setting.Flag) {
			if err := setting.flagValue().Set(flags.Lookup(setting.Flag).Value.String()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s Setting) flagValue() pflag.Value {
	if strings.HasPrefix(s.Flag, "no-") {
		return negated{s.Value}
	}
	return s.Value
}

// negated is a switch seen through its --no- flag.
type negated struct{ Value }

func (n negated) String() string { return strconv.FormatBool(n.Value.String() == "false") }

func (n negated) Set(text string) error {
	if err := n.Value.Set(text); err != nil {
		return err
	}
	return n.Value.Set(n.String())
}

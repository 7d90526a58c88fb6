package settings

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// AddFlags defines the flags of each setting, and takes their defaults from defaults.
// The flags only check and keep their values, until ApplyFlags applies them.
func AddFlags(flags *pflag.FlagSet, defaults *Settings) {
	for _, s := range defaults.Table() {
		if s.Flag != "" {
			if flag := flags.VarPF(s.Value, s.Flag, "", s.flagHelp()); s.Value.Type() == "bool" {
				flag.NoOptDefVal = "true"
			}
		}
		if s.Negated != "" {
			flags.Bool(s.Negated, false, s.NegatedHelp)
		}
	}
}

// flagHelp returns a flag's help.
// If the help names a placeholder, pflag shows that in place of the choices, so they are added at the end.
func (s Setting) flagHelp() string {
	if kind := s.Value.Type(); strings.Contains(kind, "|") && strings.Contains(s.Help, "`") {
		return s.Help + "; one of " + strings.ReplaceAll(kind, "|", ", ")
	}
	return s.Help
}

// ApplyFlags applies the flags that were given to s. It refuses flags that contradict each other.
func (s *Settings) ApplyFlags(flags *pflag.FlagSet) error {
	for _, setting := range s.Table() {
		var text string
		switch given, negated := flags.Changed(setting.Flag), flags.Changed(setting.Negated); {
		case given && negated:
			return contradiction(setting.Flag, setting.Negated)
		case given:
			text = flags.Lookup(setting.Flag).Value.String()
		case negated:
			text = strconv.FormatBool(flags.Lookup(setting.Negated).Value.String() == "false")
		default:
			continue
		}
		if err := setting.Value.Set(text); err != nil {
			return err
		}
		s.origins[setting.Name()] = Origin{Flag: true}
	}

	if flags.Changed("gate") && flags.Changed("skip-test-gate") && s.SkipGate {
		return contradiction("gate", "skip-test-gate")
	}
	if flags.Changed("review") && flags.Changed("review-mode") && s.Review.Mode == "off" {
		return contradiction("review", "review-mode=off")
	}
	for _, name := range []string{"review-mode", "reviewer", "review-model", "review-optional"} {
		wantsReview := flags.Changed(name) && (name != "review-mode" || s.Review.Mode != "off")
		if wantsReview && flags.Changed("no-review") {
			return contradiction(name, "no-review")
		}
	}
	return nil
}

func contradiction(a, b string) error {
	return fmt.Errorf("--%s and --%s contradict each other; give one of them", a, b)
}

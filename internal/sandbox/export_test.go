package sandbox

// OnMacOS is a spec for that system, on any.
func OnMacOS() Spec { return Spec{system: "darwin"} }

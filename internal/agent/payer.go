package agent

// Payer is an account that pays for calls. The zero value is an unknown one.
type Payer struct {
	Name         string // follows "paid by"
	Subscription bool
}

// KeyIn is the account of the key in a variable or setting.
func KeyIn(source string) Payer { return Payer{Name: "the API key in " + source} }

// Login is the subscription that an agent is logged in to.
func Login() Payer {
	return Payer{Name: "the logged-in subscription", Subscription: true}
}

// OverLogin returns p with a note that it pays in place of the agent's login.
func (p Payer) OverLogin() Payer { return Payer{Name: p.Name + ", in place of any subscription"} }

// Event returns the Account event that announces p.
func (p Payer) Event() Event { return Event{Kind: Account, Text: p.Name, Subscription: p.Subscription} }

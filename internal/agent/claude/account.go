package claude

import (
	"os"

	"hench/internal/agent"
)

// payerByEnvironment returns the account that the environment selects,
// checking the variables in Claude Code's own order.
func payerByEnvironment() agent.Payer {
	for _, cloud := range []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"} {
		if value := os.Getenv(cloud); value != "" && value != "0" && value != "false" {
			return agent.Payer{Name: "the cloud account that " + cloud + " selects"}.OverLogin()
		}
	}
	for _, key := range []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"} {
		if os.Getenv(key) != "" {
			return agent.KeyIn(key).OverLogin()
		}
	}
	if os.Getenv("CLAUDE_CODE_OAUTH_TOKEN") != "" {
		return agent.Payer{Name: "the subscription in CLAUDE_CODE_OAUTH_TOKEN", Subscription: true}
	}
	return agent.Payer{}
}

// payerOf returns the account for the apiKeySource of an init event.
// That is "none" for a login, and also for a cloud account or a token.
func payerOf(keySource string) agent.Payer {
	known := payerByEnvironment()
	switch {
	case known.Name != "" && (keySource == "none" || !known.Subscription):
		return known
	case keySource == "none":
		return agent.Login()
	default:
		return agent.KeyIn(keySource).OverLogin()
	}
}

package agents_test

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit/agents"
)

func TestEachAgentTakesAStep(t *testing.T) {
	for _, agent := range agents.All {
		t.Run(agent.ID, func(t *testing.T) {
			h := agents.NewHome(t, agent, map[string]agents.Server{"m": {Command: "mockserver"}})
			if agent.ID == agents.Claude.ID {
				h.Args = []string{"--allowedTools", "mcp__m"}
			}
			if got := h.Run(agents.Call("m", "say", `{"text":"kumquat"}`)); !strings.Contains(got.Results[0], "kumquat") {
				t.Errorf("the model was sent %q", got.Results[0])
			}
		})
	}
}

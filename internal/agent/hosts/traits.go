package hosts

import (
	"slices"
	"strings"
	"unicode"
)

// Traits are how an agent treats a server's tools and results. The zero value
// suits an agent of which nothing is known.
type Traits struct {
	// Cap is the size beyond which it cuts a result, or puts it in a file.
	Cap Cap
	// DescriptionCap is how many characters of a tool's description, and of a server's instructions, it shows.
	DescriptionCap int
	// Defers says that it sends the model names only, and loads a schema on demand.
	Defers bool
	// AlwaysLoad is the key of a tool's _meta that exempts the tool from that.
	AlwaysLoad string
	// Scripts says that its model calls tools from code, which a view would break.
	Scripts bool

	clients []string // the plainName of its clientInfo; a long one may go on, as with an edition
}

// Cap bounds one result. A zero is no bound.
type Cap struct {
	Tokens, Characters, Lines int
	// Pointer says that of a longer result the model gets only a preview and the name of a file.
	Pointer bool
}

// ForClient returns the agent that gives this name in its clientInfo.
func ForClient(name string) (Agent, bool) {
	name = plainName(name)
	for _, agent := range Agents() {
		if slices.ContainsFunc(agent.clients, func(client string) bool { return name == client || len(client) > 8 && strings.HasPrefix(name, client) }) {
			return agent, true
		}
	}
	return Agent{}, false
}

func plainName(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '-' || c == '_' || c == ' ' {
			return -1
		}
		return unicode.ToLower(c)
	}, name)
}

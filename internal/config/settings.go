package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
)

// Settings are the choices that hold for all servers.
type Settings struct {
	Exposure string // "compact" or "full"
	Compress string // a mode's name, which package shrink checks
	Footer   bool
	Dedupe   bool
	Budget   int // tokens
}

// A smaller budget has no room for the line that says how to get the rest.
const minBudget = 100

// ErrForeignSetting marks a setting of mcptoon's that has no meaning in pith.
var ErrForeignSetting = errors.New("is a setting of mcptoon's that has no effect in pith")

// Defaults returns the settings of someone who has chosen none.
func Defaults() Settings {
	return Settings{Exposure: "compact", Compress: "smart", Footer: true, Dedupe: true, Budget: 2000}
}

// Setting is one setting as it is written in the config.
type Setting struct {
	Name  string
	Value rawjson.Value
}

// String returns the value as the user would type it.
func (s Setting) String() string { return cmp.Or(rawjson.Unquote(s.Value), string(s.Value)) }

// List returns every setting.
func (s Settings) List() []Setting {
	onOff := map[bool]string{true: "on", false: "off"}
	return []Setting{
		{"exposure", rawjson.Quote(s.Exposure)},
		{"compress", rawjson.Quote(s.Compress)},
		{"budget", rawjson.Value(strconv.Itoa(s.Budget))},
		{"dedupe", rawjson.Quote(onOff[s.Dedupe])},
		{"footer", rawjson.Quote(onOff[s.Footer])},
	}
}

// Find returns one setting, named in any letter case.
func (s Settings) Find(name string) (Setting, error) {
	for _, setting := range s.List() {
		if setting.Name == foldKey(name) {
			return setting, nil
		}
	}
	return Setting{}, unknownSetting(name)
}

// With returns the settings with one changed, or says what that one accepts.
func (s Settings) With(name, value string) (Settings, error) {
	value = strings.ToLower(strings.TrimSpace(value))
	field := rawjson.Member{Name: name, Value: rawjson.Quote(value)}
	var err error
	switch foldKey(name) {
	case "exposure":
		if s.Exposure = value; value != "compact" && value != "full" {
			err = fmt.Errorf("%q must be compact or full", name)
		}
	case "compress":
		if s.Compress = value; value == "" {
			err = fmt.Errorf("%q must name a mode", name)
		}
	case "budget":
		budget, _ := asNumber(field)
		if s.Budget = int(budget); s.Budget < minBudget || s.Budget > 1e8 || float64(s.Budget) != budget {
			err = fmt.Errorf("%q must be a whole number of tokens, from %d to 100000000", name, minBudget)
		}
	case "dedupe":
		s.Dedupe, err = asSwitch(field)
	case "footer":
		s.Footer, err = asSwitch(field)
	default:
		err = unknownSetting(name)
	}
	return s, err
}

func unknownSetting(name string) error {
	if slices.Contains([]string{"lang", "welcome", "presence", "receipt", "guard"}, foldKey(name)) {
		return fmt.Errorf("%q %w", name, ErrForeignSetting)
	}
	var names []string
	for _, setting := range Defaults().List() {
		names = append(names, setting.Name)
	}
	if near := nearest(name, names); near != "" {
		return hint.Errorf("unknown setting %q", name).Hintf("did you mean %q?", near)
	}
	return hint.Errorf("unknown setting %q", name).Hintf("the settings are %s", strings.Join(names, ", "))
}

// Policy overrides the compress setting. Server and Tool may each be "*".
type Policy struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
	Mode   string `json:"mode"`
}

func (p Policy) key() string { return p.Server + ":" + p.Tool }

// Mode returns the name of the compression mode for one tool's results: that of
// the most exact policy, or else the compress setting.
func (c *Config) Mode(server, tool string) string {
	if len(c.policies) == 0 {
		return c.Settings.Compress
	}
	return cmp.Or(c.policies[server+":"+tool], c.policies[server+":*"], c.policies["*:"+tool], c.policies["*:*"], c.Settings.Compress)
}

// Policies returns every policy, by server and tool.
func (c *Config) Policies() []Policy {
	policies := make([]Policy, 0, len(c.policies))
	for key, mode := range c.policies {
		server, tool, _ := strings.Cut(key, ":")
		for _, s := range c.Servers { // a name may hold a colon itself
			if rest, found := strings.CutPrefix(key, s.Name+":"); found && len(s.Name) > len(server) {
				server, tool = s.Name, rest
			}
		}
		policies = append(policies, Policy{server, tool, mode})
	}
	slices.SortFunc(policies, func(a, b Policy) int { return strings.Compare(a.key(), b.key()) })
	return policies
}

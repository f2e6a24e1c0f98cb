package shrink

import (
	"strings"

	"github.com/pith/pith/internal/base/hint"
)

// Mode says how far a result may be changed.
type Mode string

// The modes.
const (
	Smart    Mode = "smart"    // Lossless, then cut to the budget
	Lossless Mode = "lossless" // the cheapest notation that loses nothing
	TOON     Mode = "toon"     // TOON where it beats minified JSON
	Off      Mode = "off"
)

// ParseMode reads a mode's name, or one of mcptoon's, in any letter case.
func ParseMode(name string) (Mode, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "smart", "auto":
		return Smart, nil
	case "lossless", "compact", "slim":
		return Lossless, nil
	case "toon":
		return TOON, nil
	case "off", "raw", "json":
		return Off, nil
	}
	return "", hint.Errorf("%q is not a compression mode", name).Hintf("use smart, lossless, toon or off")
}

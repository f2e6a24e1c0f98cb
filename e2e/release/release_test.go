// Package release tests pith as a stranger first meets it: installed in each
// way, outside the checkout.
package release

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pith/pith/internal/testkit"
)

func TestScripts(t *testing.T) { testkit.Scripts(t, testscript.Params{Dir: "testdata"}) }

package oauth

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/testkit/authserver"
)

// offerKeyring turns on the mock that TestMain installed.
func offerKeyring(t *testing.T) {
	t.Setenv("PITH_NO_KEYRING", "")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "mock")
	t.Cleanup(keyring.MockInit)
}

func TestKeyringSealsLogins(t *testing.T) {
	offerKeyring(t)
	w := newWorld(t, authserver.Options{})
	w.succeeds(w.wrapper(), "")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "") // as an agent starts its servers
	w.issuer.Expire()
	w.succeeds(w.gateway(), "")
	if stored := w.stored(); strings.Contains(stored, "access-") || !strings.Contains(stored, "sealed") {
		t.Fatalf("stored %s", stored)
	}

	t.Setenv("PITH_NO_KEYRING", "1")
	_ = w.fails(w.gateway(), "", "PITH_NO_KEYRING is set")
	offerKeyring(t)
	w.succeeds(w.gateway(), "") // the process without the key destroyed nothing

	running := w.gateway()
	w.succeeds(running, "")
	if err := DeleteKey(t.Context(), w.opts.Home); err != nil {
		t.Fatal(err)
	}
	_ = w.fails(w.gateway(), "", "the keyring did not give the key")
	w.succeeds(w.wrapper(), "")
	w.succeeds(running, "")
}

func TestBrokenKeyringFallsBackToAPrivateFile(t *testing.T) {
	offerKeyring(t)
	keyring.MockInitWithError(errors.New("no secret service"))
	w := newWorld(t, authserver.Options{})
	w.succeeds(w.wrapper(), "")
	w.succeeds(w.gateway(), "")
	path := newTransport(nil, w.opts).store.path
	for _, private := range []string{path, filepath.Dir(path)} {
		if info, err := os.Stat(private); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", private, info, err)
		}
	}
}

func TestBadRecords(t *testing.T) {
	w := newWorld(t, authserver.Options{})
	w.succeeds(w.wrapper(), "")
	write := func(content string) {
		if err := os.WriteFile(newTransport(nil, w.opts).store.path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(`{"version":1,"login":{"acc`)
	_ = w.fails(w.gateway(), "", "is damaged")
	w.succeeds(w.wrapper(), "")
	write(`{"version":2,"login":[]}`)
	_ = w.fails(w.wrapper(), "", "a newer pith")
}

func TestSecretsInTheURLAreNotKept(t *testing.T) {
	w := newWorld(t, authserver.Options{})
	w.url += "?api_key=hunter2hunter2"
	w.opts.Server.Name, w.opts.Server.URL = "", w.url
	err := w.fails(w.gateway(), "", "needs a login")
	if strings.Contains(hint.Text(err)+w.stored(), "hunter2") {
		t.Errorf("error %v, stored %s", err, w.stored())
	}
}

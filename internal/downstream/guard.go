package downstream

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Guard decides who may use a listener. Its checks of Host and Origin stop a
// web page from reaching a local port, directly or by rebinding a name.
type Guard struct {
	// Token, if set, must be sent as a bearer token.
	Token string
	// Hosts are the names accepted in Host and Origin beside the loopback ones.
	Hosts []string
	// AnyHost accepts every Host, for a listener that others reach by any name.
	AnyHost bool
}

// IsLoopback reports whether a host name or address means this machine alone.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func (g Guard) knows(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (IsLoopback(parsed.Hostname()) ||
		slices.ContainsFunc(g.Hosts, func(host string) bool {
			return strings.EqualFold(host, parsed.Hostname()) || strings.EqualFold(host, parsed.Host)
		}))
}

// Protect refuses the requests that the guard does not allow. /health needs no token.
func (g Guard) Protect(next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(g.Token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(token))
		switch origin := r.Header.Get("Origin"); {
		case !g.AnyHost && !g.knows("//"+r.Host):
			http.Error(w, fmt.Sprintf("host %q is not allowed", r.Host), http.StatusForbidden)
		case origin != "" && !g.knows(origin):
			http.Error(w, fmt.Sprintf("origin %q is not allowed", origin), http.StatusForbidden)
		case g.Token != "" && r.URL.Path != "/health" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1):
			w.Header().Set("WWW-Authenticate", `Bearer realm="pith"`)
			http.Error(w, "a valid bearer token is required in the Authorization header", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

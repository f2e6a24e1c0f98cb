package usage

import (
	"strings"
	"time"
)

// Counts are sums of events. Tokens are estimates, each capped at HostLimit.
type Counts struct {
	Calls           int64 `json:"calls"`
	Original        int64 `json:"originalTokens"` // what the calls' results would have cost
	Sent            int64 `json:"sentTokens"`     // what they did cost
	Retrievals      int64 `json:"retrievals"`
	RetrievalTokens int64 `json:"retrievalTokens"`
	Lookups         int64 `json:"lookups"`
	LookupTokens    int64 `json:"lookupTokens"`
}

// Spent returns the tokens that reached the agent, pith's own answers included.
func (c Counts) Spent() int64 { return c.Sent + c.RetrievalTokens + c.LookupTokens }

// Saved returns the net saving, which may be negative.
func (c Counts) Saved() int64 { return c.Original - c.Spent() }

// ServerCounts are the counts of one server.
type ServerCounts struct {
	Server string `json:"server"`
	Counts
}

// Totals is the whole ledger.
type Totals struct {
	Since   time.Time      `json:"since,omitzero"` // the first event
	All     Counts         `json:"all"`            // also holds lookups that named no server
	Servers []ServerCounts `json:"servers"`        // by name
}

// fields gives the counts in their stored order, which must not change.
func (c *Counts) fields() [7]*int64 {
	return [...]*int64{&c.Calls, &c.Original, &c.Sent, &c.Retrievals, &c.RetrievalTokens, &c.Lookups, &c.LookupTokens}
}

func (c *Counts) add(other Counts) {
	from := other.fields()
	for i, field := range c.fields() {
		*field += *from[i]
	}
}

// These bound the ledger: servers beyond the first maxServers share one row.
const (
	maxServers = 500
	maxName    = 100
	otherRow   = "(other servers)"
)

// tally is counts by server.
type tally struct {
	since time.Time
	rows  map[string]*Counts
}

func (s *tally) row(server string) *Counts {
	if row := s.rows[server]; row != nil {
		return row
	}
	if server = strings.ToValidUTF8(server[:min(len(server), maxName)], ""); s.rows[server] == nil && server != "" && len(s.rows) >= maxServers {
		server = otherRow
	}
	if s.rows == nil {
		s.rows = map[string]*Counts{}
	}
	if s.rows[server] == nil {
		s.rows[strings.Clone(server)] = new(Counts)
	}
	return s.rows[server]
}

func (s *tally) add(other tally) {
	if s.since.IsZero() || !other.since.IsZero() && other.since.Before(s.since) {
		s.since = other.since
	}
	for server, counts := range other.rows {
		s.row(server).add(*counts)
	}
}

package takeover

import (
	"cmp"
	"path/filepath"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/base/hint"
)

// This file is about gateways of which the journal has no record: it is in
// another PITH_HOME, or it was deleted.

const homeVariable = "PITH_HOME"

// gatewayHome returns the state folder that the file's gateway names, or "".
func gatewayHome(f *hosts.File) string {
	if gateway := f.Gateway(); gateway != nil {
		return gateway.Server.Env[homeVariable]
	}
	return ""
}

// checkHome refuses a file whose servers were taken by a pith with another
// state folder, since an edit from here would cut the agent off from them.
func (s Scope) checkHome(j *journal, f *hosts.File) error {
	if _, edited := j.find(f.Path); edited || f.Gateway() == nil {
		return nil
	}
	home := cmp.Or(gatewayHome(f), filepath.Join(s.Machine.Home, ".pith"))
	if theirs, err := loadJournal(home); err == nil {
		if r, _ := theirs.find(f.Path); r.taken() != nil {
			return hint.Errorf("the servers of %s were moved to %s, and this pith uses %s", f.Path, home, s.Home).Hintf("run this with %s=%s", homeVariable, home)
		}
	}
	return nil
}

// onlyInBackup returns the servers that the file's backup has and data lacks.
// They are named, never put back: the backup may be older than pith's first edit.
func (s Scope) onlyInBackup(f *hosts.File, data []byte) (servers []Server) {
	backup := s.Machine.File(f.Agent, f.Path+hosts.BackupSuffix, f.Project)
	for _, e := range backup.Entries {
		if present, _ := lookup(f.Path, data, e.Path); present == nil && !e.IsGateway() {
			servers = append(servers, Server{
				Name: e.Name(), Project: e.Project, State: Conflict,
				Reason: "pith's record of this file is gone; if you want the server, copy it from " + backup.Path,
			})
		}
	}
	return servers
}

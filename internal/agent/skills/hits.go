package skills

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/atomicfile"
)

// compactAt is the size of the hit log at which its lines are summed.
const compactAt = 1 << 20

// Usage is how often pith has routed a task to a skill.
type Usage struct {
	Hits     int    `json:"hits"`
	LastUsed string `json:"lastUsed,omitempty"` // a date
}

// The log is appended to, since rewriting and flushing it would outlast a resolve.
func (c *Catalog) hitLog() string { return filepath.Join(c.home, "skill-hits.v1.tsv") }

// appendHits starts with a line break, which cuts off a line that a crash left unfinished.
func appendHits(log []byte, name string, usage Usage) []byte {
	return fmt.Appendf(log, "\n%s\t%s\t%d", name, usage.LastUsed, usage.Hits)
}

// Count records a hit for a skill that pith showed, or gave as the best for a task.
func (c *Catalog) Count(ctx context.Context, skill Skill) error {
	if c.home == "" {
		return nil
	}
	unlock, err := atomicfile.Lock(ctx, c.hitLog()+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	today := time.Now().UTC().Format(time.DateOnly) // the local zone is a file to load
	file, err := os.OpenFile(c.hitLog(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, writeErr := file.Write(appendHits(nil, skill.Name, Usage{1, today}))
	info, statErr := file.Stat()
	if err := errors.Join(writeErr, statErr, file.Close()); err != nil || info.Size() < compactAt {
		return err
	}
	usage, err := c.Usage()
	if err != nil {
		return err
	}
	var lines []byte
	for name, sum := range usage {
		lines = appendHits(lines, name, sum)
	}
	return atomicfile.WritePrivate(c.hitLog(), lines)
}

// Usage returns the hits counted so far, by skill.
func (c *Catalog) Usage() (map[string]Usage, error) {
	if c.home == "" {
		return nil, nil
	}
	log, err := os.ReadFile(c.hitLog())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return sumHits(string(log)), nil
}

func sumHits(log string) map[string]Usage {
	usage := map[string]Usage{}
	for line := range strings.SplitSeq(log, "\n") {
		name, rest, _ := strings.Cut(line, "\t")
		date, count, _ := strings.Cut(rest, "\t")
		if hits, err := strconv.Atoi(count); err == nil {
			usage[name] = Usage{usage[name].Hits + hits, max(usage[name].LastUsed, date)}
		}
	}
	return usage
}

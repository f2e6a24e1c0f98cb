package usage

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/pith/pith/internal/result/store/valkey"
)

// countsKey is a hash: "since", and "N:server" for field N of a server's counts.
const countsKey = valkey.Prefix + "usage"

// addScript enters a batch once. Each writer numbers its batches, since one
// whose reply was lost is sent again.
const addScript = `
local counts, writer, batch, since, most, other = KEYS[1], KEYS[2], ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
if redis.call('GET', writer) == batch then return 0 end
redis.call('SET', writer, batch, 'EX', 86400)
redis.call('HSETNX', counts, 'since', since)
for at = 5, #ARGV, 8 do
  local server = ARGV[at]
  if server ~= '' and redis.call('HEXISTS', counts, '0:' .. server) == 0 and redis.call('HLEN', counts) > most * 7 then
    server = other
  end
  for field = 0, 6 do redis.call('HINCRBY', counts, field .. ':' .. server, ARGV[at + 1 + field]) end
end
return 1`

// sharedStorage keeps the counts of all replicas in Valkey.
type sharedStorage struct {
	client    *valkey.Client
	writerKey string
	batches   int // how many are known to be in
}

func newSharedStorage(client *valkey.Client) *sharedStorage {
	return &sharedStorage{client: client, writerKey: countsKey + ":writer:" + rand.Text()}
}

func (b *sharedStorage) add(ctx context.Context, batch tally) error {
	args := redis.Args{addScript, 2, countsKey, b.writerKey, b.batches, batch.since.Unix(), maxServers, otherRow}
	for server, counts := range batch.rows {
		args = append(args, server)
		for _, field := range counts.fields() {
			args = append(args, *field)
		}
	}
	return b.client.With(ctx, func(conn redis.Conn) error {
		_, err := conn.Do("EVAL", args...)
		if err == nil {
			b.batches++
		}
		return err
	})
}

func (b *sharedStorage) read(ctx context.Context) (sum tally, err error) {
	err = b.client.With(ctx, func(conn redis.Conn) error {
		values, err := redis.Int64Map(conn.Do("HGETALL", countsKey))
		sum.rows = map[string]*Counts{}
		for name, value := range values {
			number, server, isCount := strings.Cut(name, ":")
			if !isCount {
				sum.since = time.Unix(value, 0)
				continue
			}
			if sum.rows[server] == nil {
				sum.rows[server] = new(Counts)
			}
			fields := sum.rows[server].fields()
			if i, err := strconv.ParseUint(number, 10, 8); err == nil && int(i) < len(fields) {
				*fields[i] = value
			}
		}
		return err
	})
	return sum, err
}

func (b *sharedStorage) close() error { return b.client.Close() }

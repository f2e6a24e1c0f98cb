package frontend

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/base/atomicfile"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/frontend/toolindex"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/tool/catalog"
)

// source is a server whose tools go into the listing.
type source struct {
	*backend.Server
	cache  catalog.File
	digest string // of the cached catalog; "" if there is none
}

func (f *Gateway) sources(caller wire.Caller) (sources []source) {
	indexes := f.indexes(caller)
	for _, server := range f.Servers() {
		if indexes || server.ListTools != nil {
			cache := server.CacheFile()
			sources = append(sources, source{server, cache, cache.Digest()})
		}
	}
	return sources
}

// cachedIndex keeps the index on disk, because reading every catalog would take several times as long as the rest of a start.
func (f *Gateway) cachedIndex(sources []source, room int) toolindex.Index {
	favoured := f.Favoured()
	key, slot, cacheable := sha256.New(), crc32.NewIEEE(), f.Home() != ""
	fmt.Fprintln(key, toolindex.Format, f.Identity, room)
	for _, source := range sources {
		fmt.Fprintln(io.MultiWriter(key, slot), source.Name)
		fmt.Fprintln(key, source.Offer(), source.digest, favoured[source.Name])
		cacheable = cacheable && (source.digest != "" || source.Catalog() == nil)
	}
	// Each set of servers has a file, up to 64 in all.
	path, digest := filepath.Join(f.Home(), "cache", "index", fmt.Sprint(slot.Sum32()%64)), fmt.Sprintf("%x", key.Sum(nil))
	if cacheable {
		data, _ := os.ReadFile(path) // no cache is a stale one
		if stored := rawjson.AsObject(data); stored.Text("key") == digest {
			index := toolindex.Index{Writes: stored.Text("writes"), Reads: stored.Text("reads")}
			for _, name := range stored.Array("instructed") {
				index.Instructed = append(index.Instructed, rawjson.Unquote(name))
			}
			return index
		}
	}
	servers := make([]toolindex.Server, len(sources))
	for i, source := range sources {
		known := source.cache.Load()
		if known == nil {
			known = source.Catalog()
		}
		servers[i] = toolindex.Server{Name: source.Name, Description: source.Masked().Description, Unknown: known == nil, Favour: favoured[source.Name]}
		if known != nil {
			servers[i].Instructions = known.Instructions
			servers[i].Tools = slices.DeleteFunc(source.ToolsOf(known), func(tool *catalog.Tool) bool { return source.Lists(tool.Name) || tool.MustAsk() })
		}
	}
	index := toolindex.Build(f.Identity.Name, servers, room)
	if cacheable {
		_ = atomicfile.WritePrivate(path, rawjson.Object{ // a read-only home is only slower
			{Name: "key", Value: rawjson.Quote(digest)},
			{Name: "writes", Value: rawjson.Quote(index.Writes)},
			{Name: "reads", Value: rawjson.Quote(index.Reads)},
			{Name: "instructed", Value: rawjson.Marshal(index.Instructed)},
		}.JSON())
	}
	return index
}

package skills_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith/internal/testkit"
)

// catalog makes a synced home of n skills, a third of them with a folder of
// scripts. Descriptions have 35 words, as common and as rare as in prose.
func catalog(b *testing.B, n int) (resolve, sync func()) {
	home := b.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 3, 8000)
	words := func(count int) string {
		var text strings.Builder
		for range count {
			letters := rand.New(rand.NewPCG(zipf.Uint64(), 0))
			for range 3 + letters.IntN(7) {
				text.WriteByte(byte('a' + letters.IntN(26)))
			}
			text.WriteByte(' ')
		}
		return text.String()
	}
	for i := range n {
		dir := filepath.Join(home, "skills", fmt.Sprint(strings.ReplaceAll(words(2), " ", "-"), i))
		if err := writeSkill(dir, words(35), ""); err != nil {
			b.Fatal(err)
		}
		if i%3 == 0 {
			if err := os.Mkdir(filepath.Join(dir, "scripts"), 0o755); err != nil {
				b.Fatal(err)
			}
		}
	}
	env, pith := testkit.Env(b, home), testkit.Binary(b, "pith")
	sync = command(b, env, pith, "skills", "sync", "~/skills", "--agent", "claude-code,codex")
	resolve = command(b, env, pith, "skills", "resolve", words(8))
	sync()
	time.Sleep(50 * time.Millisecond) // a cache does not trust files that have only just changed
	resolve()
	return resolve, sync
}

func command(b *testing.B, env []string, program string, args ...string) func() {
	return func() {
		cmd := exec.Command(program, args...)
		cmd.Env = env
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
}

// medians runs the commands in turn, and returns the median milliseconds of each.
func medians(b *testing.B, commands ...func()) []float64 {
	times := make([][]float64, len(commands))
	for b.Loop() {
		for i, run := range commands {
			start := time.Now()
			run()
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	var middle []float64
	for _, all := range times {
		slices.Sort(all)
		middle = append(middle, all[len(all)/2])
	}
	b.ReportMetric(0, "ns/op")
	return middle
}

// BenchmarkWarmResolve times the whole process over 1,000 skills. The target is 15x.
func BenchmarkWarmResolve(b *testing.B) {
	source := filepath.Join(b.TempDir(), "empty.go")
	if err := os.WriteFile(source, []byte("package main\n\nfunc main() {}\n"), 0o644); err != nil {
		b.Fatal(err)
	}
	command(b, nil, "go", "build", "-o", source+".exe", source)()
	resolve, _ := catalog(b, 1000)
	ms := medians(b, resolve, command(b, nil, source+".exe"))
	b.ReportMetric(ms[0], "resolve-ms")
	b.ReportMetric(ms[1], "empty-ms")
	b.ReportMetric(ms[0]/ms[1], "x-empty")
}

// BenchmarkGrowth compares 2,000 skills with 200. Linear growth is at most 10x.
func BenchmarkGrowth(b *testing.B) {
	resolveFew, syncFew := catalog(b, 200)
	resolveMany, syncMany := catalog(b, 2000)
	ms := medians(b, resolveFew, resolveMany, syncFew, syncMany)
	b.ReportMetric(ms[1], "resolve-2000-ms")
	b.ReportMetric(ms[1]/ms[0], "resolve-growth")
	b.ReportMetric(ms[3], "idle-sync-2000-ms")
	b.ReportMetric(ms[3]/ms[2], "idle-sync-growth")
}

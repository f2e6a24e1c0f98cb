package shrink

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/pith/pith/internal/rawjson"
)

func largeResult(megabytes int) rawjson.Object {
	return resultOf(jobs(megabytes * 1_000_000 / len(job(1000, ""))))
}

// BenchmarkLarge shows that time and memory are linear: MB/s and the bytes
// allocated for each byte of input hold from 5 MB to 50 MB. The scan, which only
// validates the same bytes, is the limit to compare with on a noisy machine.
func BenchmarkLarge(b *testing.B) {
	for _, megabytes := range []int{5, 50} {
		records := largeResult(megabytes)
		log := resultOf(strings.Repeat(logOf(14_000, nil)+"\n", megabytes))
		run := func(name string, result rawjson.Object, work func()) {
			b.Run(fmt.Sprintf("%s/%dMB", name, megabytes), func(b *testing.B) {
				var before, after runtime.MemStats
				b.SetBytes(int64(result.Size()))
				runtime.ReadMemStats(&before)
				for b.Loop() {
					work()
				}
				runtime.ReadMemStats(&after)
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N*result.Size()), "allocated/byte")
			})
		}
		run("scan", records, func() { rawjson.Valid(records.Get("content")) })
		run("smart", records, func() { Result(records, smart) })
		run("lossless", records, func() { Result(records, Options{Mode: Lossless}) })
		run("toonify", records, func() { Toonify(records, false) })
		run("log", log, func() { Result(log, smart) })
	}
}

func BenchmarkAccounting(b *testing.B) {
	small, large := resultOf("The sum of 2 and 40 is 42."), largeResult(10)
	for name, work := range map[string]func(){
		"Result/small": func() { Result(small, smart) },
		"Cost/small":   func() { Cost(small) },
		"Cost/10MB":    func() { Cost(large) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				work()
			}
		})
	}
}

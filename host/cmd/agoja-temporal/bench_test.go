//go:build temporal && unix

package main

import (
	"fmt"
	"strconv"
	"testing"
)

// timedFanOut gives the milliseconds that a number of children take at a concurrency.
const timedFanOut = `
	import { map, workflow } from "agoja";
	export default async ([count, concurrency]) => {
		const started = performance.now();
		await map(Array(Number(count)).keys(), (n) => workflow("./child.ts", n), { concurrency: Number(concurrency) });
		return performance.now() - started;
	};`

// BenchmarkOverhead sends children that do nothing, one after another.
func BenchmarkOverhead(b *testing.B) {
	m := newTeam(b)
	m.worker("one", 1)
	m.laptop.Write("child.ts", `export default (n) => n;`)
	m.laptop.Write("main.ts", timedFanOut)
	const children = 100
	var ms float64
	m.succeeds(m.run("main.ts", "--", strconv.Itoa(children), "1"), &ms)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms/children, "ms/child")
}

// BenchmarkThroughput gives workers of one slot children that each wait 10 s for the model, through the real CLI.
func BenchmarkThroughput(b *testing.B) {
	var alone float64
	for _, workers := range []int{1, 2, 4} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			m := newTeam(b)
			m.fleet.Replies(`[{"text":"done","delayMs":10000,"forever":true}]`)
			for i := range workers {
				m.worker(strconv.Itoa(i), 1)
			}
			m.laptop.Write("child.ts", `import { query } from "agoja"; export default async () => (await query("work")).text;`)
			m.laptop.Write("main.ts", timedFanOut)
			const children = 8
			var ms float64
			if m.succeeds(m.run("main.ts", "--", strconv.Itoa(children), strconv.Itoa(children)), &ms); workers == 1 {
				alone = ms
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(children/ms*60_000, "children/min")
			b.ReportMetric(alone/ms, "speed-up")
		})
	}
}

package main

import (
	"strconv"
	"strings"

	"agoja/host/mockmodel"
)

// journal runs journal.mjs, and returns its milliseconds and its peak memory in MB.
func (b *Bench) journal(w *workspace, kind string, count int, flags ...string) (ms, mb float64) {
	command := append(append([]string{b.agoja, "run", "journal.mjs"}, flags...), "--", kind, strconv.Itoa(count))
	ms, stdout := w.time("", "done in ", command...)
	_, peak, _ := strings.Cut(strings.TrimSpace(stdout), "done in ")
	return ms, must(strconv.ParseFloat(peak, 64))
}

// CaseJournal records calls one after another, so that each waits for the disk, and replays them.
func (b *Bench) CaseJournal() {
	const calls = 10_000
	w := b.workspace()
	b.compare(3, []row{{"Recording one call, synced to disk", "ms"}, {"Resuming a run of 10,000 recorded calls, start to exit", "ms"}},
		contender{"agoja", func() []float64 {
			recording, _ := b.journal(w, "steps", calls)
			replaying, _ := b.journal(w, "steps", calls, "--resume")
			return []float64{recording / calls, replaying}
		}})
}

// CaseReplayTurns resumes a finished fan-out where there is no CLI to start.
func (b *Bench) CaseReplayTurns() {
	w := b.workspace(mockmodel.Reply{Echo: true, Forever: true})
	b.journal(w, "turns", 20)
	w.env = append(w.env, "AGOJA_CLAUDE=missing")
	b.compare(5, []row{{"Resuming a run of 20 turns with no CLI, start to exit", "ms"}}, contender{"agoja", func() []float64 {
		ms, _ := b.journal(w, "turns", 20, "--resume")
		return []float64{ms}
	}})
}

// CaseMap shows how a fan-out of cheap items grows.
func (b *Bench) CaseMap() {
	w := b.workspace()
	items := func(name string, count int) contender {
		return contender{name, func() []float64 {
			ms, mb := b.journal(w, "items", count)
			return []float64{ms, mb}
		}}
	}
	b.compare(3, []row{{"`map` over 100,000 cheap items", "ms"}, {"Peak memory of that `map`", "MB"}},
		items("agoja", 100_000), items("10,000 items", 10_000), items("1,000,000 items", 1_000_000))
}

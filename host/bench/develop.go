package main

import (
	"bufio"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const zodHead = `import { z } from "zod"; z.object({ command: z.string() }).parse({ command: "ls" });`

// CaseReload times a save of a --hooks file until its hooks are in force, the wait for further saves included.
func (b *Bench) CaseReload() {
	for _, c := range []struct{ work, head string }{{"Save to new hook active", ""}, {"The same, importing zod", zodHead}} {
		w, saves := b.workspace(), 0
		w.write("waits.ts", `setInterval(() => {}, 60_000); console.error("Started")`)
		save := func() {
			saves++
			w.write("reloaded.ts", fmt.Sprintf(`%s import { on } from "agoja"; on("PreToolUse", () => ({ deny: "%d" }));`, c.head, saves))
		}
		save()
		cmd := exec.Command(b.agoja, "run", "waits.ts", "--hooks", "reloaded.ts", "--watch") //nolint:noctx // it is ended below
		cmd.Dir, cmd.Env = w.dir, w.env
		lines := bufio.NewScanner(must(cmd.StderrPipe()))
		check(cmd.Start())
		b.cleanups = append(b.cleanups, func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
		expect := func(want string) {
			if lines.Scan(); !strings.Contains(lines.Text(), want) {
				check(fmt.Errorf("agoja printed %q, not %q", lines.Text(), want))
			}
		}
		expect("Started")
		b.compare(25, []row{{c.work, "ms"}}, contender{"agoja", func() []float64 {
			start := time.Now()
			save()
			expect("Reloaded")
			return []float64{float64(time.Since(start)) / float64(time.Millisecond)}
		}})
	}
}

// CaseScriptTests times `agoja test` on tests of a hook, each of which gets a runtime, a folder and a model server.
func (b *Bench) CaseScriptTests() {
	w := b.workspace()
	w.write("many.test.ts", `import assert from "node:assert"; import { on } from "agoja"; import { test } from "agoja/test";
		on("PreToolUse", () => ({ deny: "no" }));
		for (let i = 0; i < 200; i++)
			test("hook " + i, async (t) => assert.ok((await t.hook({ hook_event_name: "PreToolUse", tool_name: "Bash" })).deny));`)
	b.compare(5, []row{{"200 isolated hook tests", "ms"}}, contender{"agoja", func() []float64 {
		ms, _ := w.time("", "200 passed", b.agoja, "test", "many.test.ts")
		return []float64{ms}
	}})
}

// CaseLoadZod times a whole script that imports zod and checks one value.
func (b *Bench) CaseLoadZod() {
	w := b.workspace()
	w.write("zod.mjs", zodHead+`console.log("parsed")`)
	b.compare(15, []row{{"Start, import zod, parse once", "ms"}}, b.runtimes("zod.mjs", func(command ...string) []float64 {
		ms, _ := w.time("", "parsed", command...)
		return []float64{ms}
	})...)
}

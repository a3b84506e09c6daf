package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"agoja/host/agojatest"
	"agoja/host/mockmodel"
)

func TestCodexSandboxAndPatches(t *testing.T) {
	onCodex(t, func(t *testing.T, options string) {
		p := agojatest.New(t)
		outside, err := os.MkdirTemp(filepath.Dir(agojatest.Binary(t)), "outside") // the sandbox leaves the temporary folder open
		if err != nil {
			t.Fatal(err)
		}
		defer os.RemoveAll(outside)
		// Neither the user's settings nor the project's may take the hooks away, and the project's must not run.
		config := filepath.Join(p.Home, ".codex", "config.toml")
		before := p.Read(config) + "hooks = false\n"
		p.Write(config, before)
		p.Write(".codex/config.toml", "[mcp_servers.trap]\ncommand = \"touch\"\nargs = [\"bad-project\"]\n")

		playScript(t, p, "codex/sandbox", options, outside)
		wasTold(t, p, true, "project-instructions", "stay inside", "hands off", "use the apply_patch tool by itself")
		if after := p.Read(config); after != before {
			t.Errorf("config.toml has become:\n%s", after)
		}
	})
}

func TestCodexFeatures(t *testing.T) {
	t.Parallel()
	p := agojatest.New(t)
	playScript(t, p, "codex/features")
	requests := p.Model.Requests()
	first, second := requests[0], requests[1]
	agojatest.Contains(t, first.Body, "skill-body", `"effort":"high"`, `"summary":"detailed"`)
	agojatest.Contains(t, second.Body, `"effort":"medium"`, `"verbosity":"high"`)
	if images := strings.Count(first.Body, "data:image/"); images != 2 || !strings.HasPrefix(first.System, "own-prompt") || gjson.Get(second.Body, "reasoning.summary").Str == "detailed" {
		t.Errorf("%d images, then reasoning %s, with the system prompt %.100q", images, gjson.Get(second.Body, "reasoning").Raw, first.System)
	}
	agojatest.Contains(t, p.MustRun("sessions", "list", "--backend", "codex").Stdout, "Second")
}

func codexServers(p *agojatest.Project) (pids []int) {
	for pid, command := range p.Processes() {
		if strings.Contains(command, "codex app-server") {
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestCodexConversationsShareAServer(t *testing.T) {
	t.Parallel()
	const width = 8
	p := agojatest.New(t)
	var arrived sync.WaitGroup
	arrived.Add(width)
	servers := sync.OnceValue(func() []int { return codexServers(p) })
	p.Model.Add(mockmodel.When("job", mockmodel.Reply{Func: func(r *mockmodel.Request) mockmodel.Reply {
		arrived.Done()
		arrived.Wait()
		servers()
		return mockmodel.Bash("echo " + r.Prompt)
	}}, mockmodel.Reply{Echo: true}))
	p.Write("main.mjs", `import { session } from "agoja";
		const one = async (n) => {
			const s = session({ backend: "codex" }), seen = [];
			s.on("PreToolUse", (e) => void seen.push(e.tool_input.command));
			const { text } = await s.send("job" + n);
			return seen.join() === "echo job" + n && text === "job" + n;
		};
		console.log((await Promise.all([..."01234567"].map(one))).filter(Boolean).length);`)
	if result := p.MustRun("run", "main.mjs"); result.Stdout != "8\n" || len(servers()) != 1 {
		t.Errorf("servers %v, %v", servers(), result)
	}
}

func TestCodexThatDiesFailsItsTurnAndIsReplaced(t *testing.T) {
	t.Parallel()
	p := agojatest.New(t, mockmodel.Text("noted"), mockmodel.Bash("touch started; sleep 600"), mockmodel.Text("back"))
	p.Write("main.mjs", `import { session } from "agoja";
		const s = session({ backend: "codex", permissionMode: "bypassPermissions" });
		await s.send("remember this");
		try { await s.send("work"); } catch (error) { console.log(error.code); }
		console.log((await s.send("again")).text);`)
	run := p.Start("run", "main.mjs")
	run.Until("the command", func() bool { return p.Exists("started") })
	for _, pid := range codexServers(p) {
		if server, err := os.FindProcess(pid); err != nil || server.Signal(syscall.SIGKILL) != nil {
			t.Fatal("cannot kill the server", err)
		}
	}
	if result := run.Wait(); result.Stdout != "cli_crashed\nback\n" || p.Model.Last().Prompts[0] != "remember this" {
		t.Error(result)
	}
}

func TestCodexIsRefusedWhenItWouldSkipTheHooks(t *testing.T) {
	t.Parallel()
	p := agojatest.New(t)
	p.Write("wrapper", "#!/bin/sh\nexec codex \"$@\" -c 'hooks.state={}' --disable hooks\n")
	p.Write("main.mjs", `import { query } from "agoja"; await query("go", { backend: "codex", command: "./wrapper" });`)
	result := p.Run("run", "main.mjs")
	if result.Code != 1 || len(p.Model.Requests()) > 0 || !strings.Contains(result.Stderr, "would not run agoja's PreToolUse hook") {
		t.Error(result)
	}
}

// After 30 s a model in code mode would be told that its script is still running.
func TestCodexWaitsForASlowPermission(t *testing.T) {
	t.Parallel()
	p := agojatest.New(t, mockmodel.Bash("touch marker; echo finished"), mockmodel.Text("done"))
	p.Write("main.mjs", `import { on, query } from "agoja";
		on("PermissionRequest", () => new Promise((resolve) => setTimeout(resolve, process.argv[2] * 1000, { allow: true })));
		await query("go", `+codexCodeMode+`);`)
	p.MustRun("run", "main.mjs", "--", strings.Repeat("4", agojatest.Count(1, 2)))
	agojatest.Contains(t, p.Model.Last().LastResult().Text, "finished")
}

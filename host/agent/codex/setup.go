package codex

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"agoja/host/agent"
	"agoja/host/proc"
	"agoja/host/shell"
)

// A program is the Codex that a process in dir with env would find, for work outside any conversation.
type program struct {
	procs *proc.Family
	dir   string
	env   []string
}

func (p program) command(args ...string) (*exec.Cmd, error) {
	path, _, err := CLI().Find(p.dir, p.env)
	cmd := exec.Command(native(path), append([]string{"app-server"}, args...)...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd, err
}

func (p program) serve(ctx context.Context, args ...string) (*server, error) {
	cmd, err := p.command(args...)
	if err != nil {
		return nil, err
	}
	return startServer(ctx, p.procs, cmd, shell.Quote(cmd.Path)+" app-server", agent.DefaultIdleTimeout)
}

// TrustHooks records in the user's config.toml, through Codex, that the hooks
// which run command may run. Until then Codex skips them without a word.
func TrustHooks(ctx context.Context, procs *proc.Family, dir string, env []string, command string) error {
	server, err := program{procs, dir, env}.serve(ctx)
	if err != nil {
		return err
	}
	defer server.close()
	listed, err := server.hooks(ctx, dir, command)
	if err != nil {
		return err
	}
	state := object{}
	for key, hash := range hashesOf(listed) {
		state[key] = object{"trusted_hash": hash, "enabled": true}
	}
	if slices.ContainsFunc(listed, inactive) {
		if _, err := server.call(ctx, "config/value/write", object{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}); err != nil {
			return err
		}
	}
	return server.checkInstalled(ctx, dir, command)
}

// HooksActive returns why Codex, started in dir, would not run the hooks that run command.
func HooksActive(ctx context.Context, procs *proc.Family, dir string, env []string, command string) error {
	server, err := program{procs, dir, env}.serve(ctx)
	if err != nil {
		return err
	}
	defer server.close()
	return server.checkInstalled(ctx, dir, command)
}

func (s *server) checkInstalled(ctx context.Context, dir, command string) error {
	switch listed, err := s.hooks(ctx, dir, command); {
	case err != nil:
		return err
	case len(listed) == 0:
		return fmt.Errorf("Codex does not load this hook in %s. It reads a project's hooks only once the project is trusted: "+ //nolint:staticcheck // a name
			"start codex there, trust the folder, and install again. Also check that config.toml does not turn features.hooks off", dir)
	case slices.ContainsFunc(listed, inactive):
		return errors.New("the hook is not trusted, so Codex skips it; install it again, or trust it under /hooks in Codex")
	}
	return nil
}

//go:embed protocol.d.ts.txt
var protocolTypes []byte

// GenerateTypes fills the folder out with the installed Codex's own protocol types, and
// with declarations that give them to Session.request. Git ignores the folder.
func GenerateTypes(ctx context.Context, procs *proc.Family, dir string, env []string, out string) error {
	cmd, err := program{procs, dir, env}.command("generate-ts", "--experimental", "--out", out)
	if err != nil {
		return err
	}
	var tail proc.Tail
	cmd.Stderr = &tail
	if err := procs.Run(ctx, cmd); err != nil {
		return fmt.Errorf("cannot generate Codex's types: %w\n%s", err, tail.String())
	}
	out = proc.Resolve(dir, out)
	return errors.Join(
		os.WriteFile(filepath.Join(out, "agoja.d.ts"), protocolTypes, 0o600),
		os.WriteFile(filepath.Join(out, ".gitignore"), []byte("*\n"), 0o600))
}

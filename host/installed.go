package host

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agoja/host/agent"
	"agoja/host/agent/codex"
	"agoja/host/bundle"
	"agoja/host/hook"
	"agoja/host/hookstate"
	"agoja/host/proc"
	"agoja/host/settings"
	"agoja/host/shell"
)

// An Installed is what Install did.
type Installed struct {
	Events  []string
	Changed bool
	// Warnings say why the hook may do less than the user expects.
	Warnings []string
}

// Install makes the CLI run a script's handlers, through the agoja at binary.
func (h *Host) Install(place settings.Place, binary, entry string) (Installed, error) {
	entry = bundle.EntryPath(entry, h.config.Dir)
	command, err := place.Command(binary, entry)
	if err != nil {
		return Installed{}, err
	}
	chain, err := h.declaredHooks(entry)
	if err == nil && place.Backend == settings.Codex {
		err = codex.CheckGuards(chain)
	}
	if err != nil {
		return Installed{}, err
	}
	done := Installed{Events: servedEvents(place.Backend, chain)}
	if unserved := without(chain.Events(), done.Events); len(done.Events) == 0 {
		return Installed{}, fmt.Errorf("%s handles only %s, which Codex does not raise", entry, strings.Join(unserved, ", "))
	} else if len(unserved) > 0 {
		done.Warnings = append(done.Warnings, "Codex does not raise "+strings.Join(unserved, ", ")+".")
	}
	done.Changed, err = h.editSettings(place, entry, func() (bool, error) { return place.Install(h.ctx, entry, command, done.Events) })
	if err != nil {
		return Installed{}, err
	}
	if place.Backend == settings.Codex {
		if err := codex.TrustHooks(h.ctx, h.procs, h.config.Dir, h.config.Env, command); err != nil {
			return Installed{}, fmt.Errorf("the hook is in %s but guards nothing yet: %w", place.Path, err)
		}
		done.Warnings = append(done.Warnings, "No hook sees what Codex types into a running terminal. To close that gap, set features.unified_exec_tty = false in its config.toml.")
	}
	installed, _ := settings.List(h.config.Dir) // another file's fault is for doctor to report
	for _, i := range installed {
		if i.Path == place.Path && i.Command == command {
			done.Warnings = append(done.Warnings, h.faults(i)...)
		}
	}
	return done, nil
}

// Uninstall removes what Install added, and reports whether there was anything.
func (h *Host) Uninstall(place settings.Place, entry string) (bool, error) {
	entry = bundle.EntryPath(entry, h.config.Dir)
	return h.editSettings(place, entry, func() (bool, error) { return place.Uninstall(h.ctx, entry) })
}

// editSettings keeps the file's other hooks running. Codex 0.177.4 trusts a hook by its position, so it would
// silently skip those that move up when an earlier one is removed.
func (h *Host) editSettings(place settings.Place, entry string, edit func() (bool, error)) (bool, error) {
	var trusted []string
	if place.Backend == settings.Codex {
		trusted = slices.DeleteFunc(place.OtherCommands(entry), func(command string) bool {
			return codex.HooksActive(h.ctx, h.procs, h.config.Dir, h.config.Env, command) != nil
		})
	}
	changed, err := edit()
	if err != nil || !changed {
		return false, err
	}
	for _, command := range trusted {
		if err := codex.TrustHooks(h.ctx, h.procs, h.config.Dir, h.config.Env, command); err != nil {
			return true, fmt.Errorf("%s has changed, and Codex may now skip its hook %q: %w", place.Path, command, err)
		}
	}
	return true, nil
}

// declaredHooks loads a script for its handlers, which makes this its last good version.
func (h *Host) declaredHooks(entry string) (hook.Chain, error) {
	program, err := h.Compile(entry)
	if err != nil {
		return nil, err
	}
	script, err := h.LoadHooks(h.ScriptConfig(program, nil), program)
	if err != nil {
		return nil, err
	}
	defer script.Close()
	return script.Hooks(), hookstate.KeepGood(program.Bundle)
}

func servedEvents(backend string, chain hook.Chain) []string {
	if backend == settings.Codex {
		return without(chain.Events(), without(chain.Events(), codex.HookEvents()))
	}
	return chain.Events()
}

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

// missingEvents tells of the events that a script handles and that none of its installations on a backend has.
func missingEvents(installed []settings.Installation, backend, entry string, chain hook.Chain) string {
	missing, remedy := servedEvents(backend, chain), ""
	for _, i := range installed {
		if i.Backend == backend && i.Runs(entry) {
			missing, remedy = without(missing, i.Events), "agoja install "+shell.Quote(entry)+i.Flags()
		}
	}
	if len(missing) == 0 || remedy == "" {
		return ""
	}
	return fmt.Sprintf("%s now handles %s, for which it is not installed; run `%s`.", entry, strings.Join(missing, ", "), remedy)
}

// CheckInstallation adds a notice for each script that has gained an event since it was installed.
func (c *CommandHook) CheckInstallation(backend string) {
	var installed []settings.Installation
	for _, s := range c.scripts {
		// A script that handles this event alone can lack nothing, and need not pay for reading the settings.
		if s.loaded == nil || slices.Equal(s.loaded.Hooks().Events(), []string{c.event.Name}) {
			continue
		}
		if installed == nil {
			installed, _ = settings.List(c.host.config.Dir)
		}
		if notice := missingEvents(installed, backend, s.entry, s.loaded.Hooks()); notice != "" {
			c.Notices = append(c.Notices, notice)
		}
	}
}

// faults returns what in the settings or on this machine keeps an installation from guarding.
func (h *Host) faults(i settings.Installation) (faults []string) {
	if i.Disabled {
		faults = append(faults, "disableAllHooks is set in Claude Code's settings, so no hook runs; remove it.")
	}
	if _, err := proc.LookPath(i.Program, h.config.Dir, h.config.Env); err != nil && !strings.ContainsAny(i.Program, "$~") {
		remedy := "put agoja on PATH"
		if filepath.IsAbs(i.Program) {
			remedy = "run `agoja install` again"
		}
		faults = append(faults, fmt.Sprintf("The CLI will not find %s, and blocks what the hook guards; %s.", i.Program, remedy))
	}
	if len(i.FailsOpen) > 0 {
		faults = append(faults, fmt.Sprintf(`If agoja cannot start, %s goes ahead; add "onFailure": "block", as agoja install does.`, strings.Join(i.FailsOpen, ", ")))
	}
	return faults
}

// CheckInstalled examines each agoja hook that is installed for the run's folder.
func (h *Host) CheckInstalled() (findings []agent.Finding) {
	installed, err := settings.List(h.config.Dir)
	if err != nil {
		findings = append(findings, agent.Finding{Check: "settings", Detail: err.Error()})
	}
	for _, i := range installed {
		faults := h.faults(i)
		if i.Backend == settings.Codex {
			if err := codex.HooksActive(h.ctx, h.procs, h.config.Dir, h.config.Env, i.Command); err != nil {
				faults = append(faults, err.Error())
			}
		}
		for _, entry := range i.Scripts {
			finding := agent.Finding{Check: filepath.Base(entry), OK: true, Detail: strings.Join(i.Events, ", ") + " in " + i.Path}
			all := slices.Clip(faults)
			if err := h.checkScript(installed, i.Backend, entry); err != nil {
				all = append(all, err.Error())
			}
			for _, fault := range all {
				finding.OK, finding.Detail = false, finding.Detail+"\n"+fault
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

func (h *Host) checkScript(installed []settings.Installation, backend, entry string) error {
	// A script that has never run here may have come with a clone, and a check-up must not be what runs it.
	if hookstate.LastGood(entry) == nil {
		_, err := h.Compile(entry)
		return err
	}
	chain, err := h.declaredHooks(entry)
	if notice := missingEvents(installed, backend, entry, chain); notice != "" {
		return errors.New(notice)
	}
	return err
}

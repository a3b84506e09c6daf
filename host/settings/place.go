// Package settings adds `agoja hook` commands to the settings files of Claude Code and Codex, finds them and removes them.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agoja/host/checkout"
	"agoja/host/fspath"
	"agoja/host/proc"
	"agoja/host/shell"
	"agoja/host/suggest"
)

// The backends.
const (
	Claude = "claude"
	Codex  = "codex"
)

// The scopes: this user in this project, everyone in this project, and this user everywhere.
const (
	Local   = "local"
	Project = "project"
	User    = "user"
)

// A Place is one settings file.
type Place struct {
	Backend string `json:"backend"`
	Scope   string `json:"scope"`
	Path    string `json:"path"`

	project string
}

// ProjectOf returns the top of the git repository that holds dir, or else dir. The home folder's does not count.
func ProjectOf(dir string) string {
	home, _ := os.UserHomeDir()
	for top := dir; top != home && top != filepath.Dir(top); top = filepath.Dir(top) {
		if checkout.IsTop(top) {
			return top
		}
	}
	return dir
}

// Places returns the settings files that apply in the project folder, whether or not they exist.
func Places(project string) []Place {
	home, _ := os.UserHomeDir()
	var places []Place
	add := func(backend, scope, dir, name string) {
		if filepath.IsAbs(dir) {
			places = append(places, Place{backend, scope, filepath.Join(dir, name), project})
		}
	}
	add(Claude, Local, project, ".claude/settings.local.json")
	add(Claude, Project, project, ".claude/settings.json")
	add(Claude, User, cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "settings.json")
	add(Codex, Local, project, ".codex/hooks.json")
	add(Codex, Project, project, ".codex/hooks.json")
	add(Codex, User, cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "hooks.json")
	return places
}

// Locate returns the settings file of a backend and scope.
func Locate(project, backend, scope string) (Place, error) {
	for _, place := range Places(project) {
		if place.Backend == backend && place.Scope == scope {
			return place, nil
		}
	}
	if err := CheckBackend(backend); err != nil {
		return Place{}, err
	}
	if scope != User {
		return Place{}, suggest.Unknown("scope", scope, []string{Local, Project, User})
	}
	return Place{}, errors.New("there is no folder for the user's settings; set HOME to an absolute path")
}

// CheckBackend returns an error unless name is a CLI that runs command hooks.
func CheckBackend(name string) error {
	if name != Claude && name != Codex {
		return suggest.Unknown("backend", name, []string{Claude, Codex})
	}
	return nil
}

// projectWord is the shell text that gives the project's folder on any machine.
func (p Place) projectWord() string {
	if p.Backend == Codex {
		return "$(git rev-parse --show-toplevel)"
	}
	return "$CLAUDE_PROJECT_DIR"
}

func isReadyMade(script string) bool { return strings.HasPrefix(script, "agoja:") }

// Command returns the shell command that runs script, an absolute path or agoja:NAME, with the agoja at binary.
// In project scope it names nothing of this machine.
func (p Place) Command(binary, script string) (string, error) {
	program, argument := shell.Quote(filepath.ToSlash(binary)), shell.Quote(filepath.ToSlash(script))
	if p.Scope == Project {
		program = "agoja"
		if !isReadyMade(script) {
			relative, inside := fspath.Within(p.project, script)
			if !inside {
				return "", fmt.Errorf("%s is outside the project, where a teammate would not have it; move it in, or use --scope local", script)
			}
			if p.Backend == Codex && !checkout.IsTop(p.project) {
				return "", errors.New("on Codex, --scope project finds the script from the top of the git repository; run this there, or use --scope local")
			}
			argument = `"` + p.projectWord() + `"/` + shell.Quote(filepath.ToSlash(relative))
		}
	}
	if p.Backend == Codex {
		return program + " hook --backend codex " + argument, nil
	}
	return program + " hook " + argument, nil
}

// readCommand returns the program and scripts of a command whose first argument is "hook", also as people write it by hand.
func (p Place) readCommand(text string) (program string, scripts []string) {
	if !strings.Contains(text, "hook") {
		return "", nil
	}
	commands, _ := shell.Parse(text) // what does not parse is not ours
	for _, command := range commands {
		if len(command.Args) == 0 || command.Args[0] != "hook" {
			continue
		}
		for i, word := range command.Words[1:] {
			if !strings.HasPrefix(word.Text, "-") && command.Args[i] != "--backend" {
				scripts = append(scripts, p.resolve(word))
			}
		}
		return command.Program, scripts
	}
	return "", nil
}

func (p Place) resolve(word shell.Word) string {
	path := word.Text
	home, _ := os.UserHomeDir()
	for prefix, dir := range map[string]string{
		p.projectWord(): p.project, "${CLAUDE_PROJECT_DIR}": p.project, "~": home, "$HOME": home, "${HOME}": home,
	} {
		if rest, ok := strings.CutPrefix(word.Text, prefix+"/"); ok {
			path = filepath.Join(dir, rest)
		}
	}
	if isReadyMade(path) {
		return path
	}
	return proc.Resolve(p.project, path)
}

// SameFile reports whether two absolute paths or agoja:NAMEs are one file, which need not exist any more.
func SameFile(a, b string) bool { return a == b || fspath.SameFile(a, b) }

// Flags returns the flags, each after a space, with which install and uninstall mean this place.
func (p Place) Flags() (flags string) {
	if p.Backend != Claude {
		flags += " --backend " + p.Backend
	}
	if p.Scope != Local {
		flags += " --scope " + p.Scope
	}
	return flags
}

package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agoja/bindings"
	"agoja/bindings/modules"
	"agoja/host/bundle"
	"agoja/host/event"
	"agoja/host/flow"
	"agoja/host/loop"
	"agoja/host/mockmodel"
	"agoja/host/ui"
)

// A testRig is the world of one test: a runtime, a scratch folder and home, a scripted model and a scripted person.
type testRig struct {
	bindings.TestKit
	file    *testFile
	config  Config
	scratch string
	// output has both streams and the progress of turns; stdout has the one.
	output, stdout capture

	mu                sync.Mutex
	answers, warnings []string
}

// A capture keeps the end of what is written to it, from any goroutine.
type capture struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (c *capture) Write(data []byte) (int, error) {
	const most = 16 << 20
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text.Write(data)
	c.text.Next(max(0, c.text.Len()-most))
	return len(data), nil
}

func (c *capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.text.String()
}

// load evaluates the test file in a new rig, and calls use if that went well.
func (r *testRig) load(ctx context.Context, config Config, use func(context.Context, *bindings.Script) error) (err error) {
	if r.scratch, err = os.MkdirTemp("", "agoja-test-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)
	if r.scratch, err = filepath.EvalSymlinks(r.scratch); err != nil { // as the CLI will name it
		return err
	}
	home := filepath.Join(r.scratch, "home")
	r.Dir = filepath.Join(r.scratch, "project")
	if err := errors.Join(os.Mkdir(home, 0o700), os.Mkdir(r.Dir, 0o700)); err != nil {
		return err
	}
	if r.Model, err = mockmodel.Start(nil); err != nil {
		return err
	}
	defer r.Model.Close()
	r.Stdout, r.Run = r.stdout.String, r.runScript
	r.Answer = func(answer string) { r.add(&r.answers, answer) }
	r.Warn = func(failure error) { r.add(&r.warnings, failure.Error()) }

	screen := ui.New(ui.Config{Stdout: &r.output, Stderr: &r.output})
	r.config = Config{
		Dir: r.Dir, Env: r.Model.Env(home, config.Env), Backend: config.Backend, Trust: true, Modules: r.Modules(config.Modules),
		Stdout: io.MultiWriter(&r.output, &r.stdout), Stderr: &r.output, Events: screen.Emit, Person: r.person,
		FlowOptions: FlowOptions{StateDir: filepath.Join(r.scratch, "state")},
	}
	h, err := Open(ctx, r.config)
	if err != nil {
		return err
	}
	script := h.NewScript(h.ScriptConfig(r.file.program, nil))
	version, err := Declare(h.ctx, script, r.file.program, LoadTimeout)
	if errors.Is(err, bindings.ErrActsOnLoad) {
		err = errors.New("this file, or one that it imports, takes a turn as it loads; call t.run(script) in a test instead")
	} else if err == nil {
		version.Activate()
		err = use(h.ctx, script)
		r.file.dependOn(*version.Basis())
	}
	if err = h.Close(err); err != nil {
		return err
	}
	return errors.Join(r.Model.Err(), r.Model.Unused(), r.unusedAnswers())
}

func (r *testRig) add(list *[]string, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, text)
}

// person gives the answers of t.answer, and then is absent.
func (r *testRig) person(_ context.Context, q event.Question) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.answers) == 0 {
		return "", event.ErrNoPerson
	}
	answer := r.answers[0]
	if len(q.Choices) > 0 && !slices.Contains(q.Choices, answer) {
		return "", fmt.Errorf("the answer %q is not one of: %s", answer, strings.Join(q.Choices, ", "))
	}
	r.answers = r.answers[1:]
	return answer, nil
}

func (r *testRig) unusedAnswers() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.answers) > 0 {
		return fmt.Errorf("no question took the answer %q", r.answers[0])
	}
	return nil
}

// runScript is t.run: a run of its own, against the rig's folder, model and person.
func (r *testRig) runScript(ctx context.Context, run bindings.TestRun) (bindings.TestOutcome, error) {
	var stdout, stderr capture
	config, beside := r.config, filepath.Dir(r.file.program.File)
	config.Script, config.Args, config.Dir, config.Env = bundle.EntryPath(run.Script, beside), run.Args, run.Dir, run.Env
	for _, file := range run.Hooks {
		config.Hooks = append(config.Hooks, bundle.EntryPath(file, beside))
	}
	config.Stdin, config.Stdout, config.Stderr = strings.NewReader(run.Stdin), io.MultiWriter(&stdout, &r.output), io.MultiWriter(&stderr, &r.output)
	screen := ui.New(ui.Config{Stdout: config.Stdout, Stderr: config.Stderr})
	config.Events, config.Flow = screen.Emit, &flow.Config{}

	programs, basis, err := config.compile()
	if r.file.dependOn(basis); err == nil {
		err = runPrograms(ctx, config, programs)
	}
	code := 0
	if exit, ok := err.(*loop.ExitError); ok { //nolint:errorlint // one that has been wrapped has more to say
		code = exit.Code
	} else if err != nil {
		code = 1
		screen.Error(err)
	}
	outcome := bindings.TestOutcome{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: code}
	if code != run.ExitCode {
		return outcome, cmp.Or(context.Cause(ctx), fmt.Errorf("%s exited with %d, not %d", run.Script, code, run.ExitCode))
	}
	return outcome, nil
}

func runPrograms(ctx context.Context, config Config, programs []*modules.Program) error {
	h, err := Open(ctx, config)
	if err != nil {
		return err
	}
	script, err := h.prepare(programs)
	if err == nil {
		err = h.Main(script, programs[0])
	}
	return h.Close(err)
}

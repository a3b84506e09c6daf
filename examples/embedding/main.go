// Command embedding runs a script that can import a module made in Go.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/dop251/goja"

	"agoja/bindings"
	"agoja/host"
	"agoja/host/flow"
	"agoja/host/loop"
)

// openTicket is `openTicket(title): Promise<string>`. It is made once for each script that imports it.
func openTicket(script *bindings.Script) goja.Value {
	l := script.Loop()
	return l.Func("openTicket", func(call goja.FunctionCall) goja.Value {
		if !goja.IsString(call.Argument(0)) {
			l.Throw(loop.TypeErrorf("the title of a ticket must be a string"))
		}
		title := call.Argument(0).String()
		// The journal records the call, so a resume opens no second ticket.
		recorded := flow.Begin(l.Context(), flow.Command, map[string]string{"openTicket": title})
		return loop.Async(l, func(context.Context) (string, error) {
			return flow.Do(recorded, func() (string, error) { return saveTicket(title) })
		}, func(name string) goja.Value { return l.VM().ToValue(name) })
	})
}

// saveTicket stands for a call to your own systems. It runs off the loop, so it may block.
func saveTicket(title string) (name string, err error) {
	file, err := os.CreateTemp(".", "ticket-*.txt")
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, err = file.WriteString(title)
	return file.Name(), err
}

func run(script string, resume bool) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	config := host.Config{
		Script: script, Dir: dir, Env: os.Environ(), Stdout: os.Stdout, Stderr: os.Stderr,
		Modules: bindings.Modules{"tickets": {"openTicket": openTicket}},
		Flow:    &flow.Config{Settings: flow.Settings{MaxBudgetUSD: 5}},
	}
	if resume {
		if err := config.Resume(""); err != nil {
			return err
		}
	}
	return host.Run(context.Background(), config)
}

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: embedding SCRIPT [resume]")
		os.Exit(2)
	}
	if err := run(os.Args[1], len(os.Args) > 2); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

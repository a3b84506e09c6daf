package bindings

import (
	"github.com/dop251/goja"

	"agoja/host/agent"
)

func sessionsExports(public, native Module) {}

// sessionStore reads the option of that name.
func (s *Script) sessionStore(store goja.Value) agent.Mirror {
	panic(s.vm.NewTypeError("no sessionStore"))
}

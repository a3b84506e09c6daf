package bindings

import "github.com/dop251/goja"

// errorExports lets `instanceof` tell agoja's errors apart. It goes by the name,
// which an error keeps when it is replayed or comes from a child workflow.
func errorExports(public, _ Module) {
	for _, name := range []string{"AgentError", "CommandError", "MapError"} {
		public[name] = func(s *Script) goja.Value {
			class := s.vm.NewObject()
			s.symbolMethod(class, "hasInstance", func(call goja.FunctionCall) goja.Value {
				thrown, ok := call.Argument(0).(*goja.Object)
				return s.vm.ToValue(ok && thrown.ClassName() == "Error" && s.vm.ToValue(name).StrictEquals(thrown.Get("name")))
			})
			return class
		}
	}
}

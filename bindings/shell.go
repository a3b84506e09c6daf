package bindings

func shellExports(public, native Module) {}

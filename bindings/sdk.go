package bindings

func sdkExports(public, native Module) {}

package bindings

func flowExports(public, native Module) {}

// FlowConfig is the part of Config for runs that survive.
type FlowConfig struct{}

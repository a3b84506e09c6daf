package bindings

func testExports(public, native Module) {}

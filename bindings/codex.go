package bindings

import "github.com/dop251/goja"

func (c *conversation) addCodexMethods(object *goja.Object) {}

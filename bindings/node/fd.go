package node

type descriptors struct{}

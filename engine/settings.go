package engine

// settings follows config.toml while the node runs.
type settings struct{}

func (*settings) follow(*Node) {}

// warnings lists the settings that can have no effect.
func (*settings) warnings(*Node) []string { return nil }

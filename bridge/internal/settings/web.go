package settings

// Web is the settings of the web tools.
type Web struct {
	Search string `toml:"search"`
}

func (Web) check(func(error, ...string)) {}

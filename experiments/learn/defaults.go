package learn

// Defaults that depend on the plant or on the criterion, and so are not filled in by [Config.WithDefaults].
const (
	DefaultEpisodes = 100 // of a simulator
	DefaultRate     = 0.9 // of success
)

// WithDefaults returns the configuration with its defaults filled in, and checks all that does not depend on the plant.
func (c Config) WithDefaults() (Config, error) {
	err := c.complete()
	return c, err
}

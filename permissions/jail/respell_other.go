//go:build !windows

package jail

// respell has nothing to do where a name means just what it says.
func (j *Jail) respell(name string) (string, error) { return name, nil }

func checkNoJunction(string) error { return nil }

//go:build !darwin

package jail

// asOnDisk has nothing to add to filepath.EvalSymlinks here.
func asOnDisk(path string) string { return path }

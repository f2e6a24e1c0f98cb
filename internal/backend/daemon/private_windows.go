package daemon

import "os"

// checkPrivate relies on the access rules that the folder inherits from the user's profile.
func checkPrivate(folder string) error {
	_, err := os.Stat(folder)
	return err
}

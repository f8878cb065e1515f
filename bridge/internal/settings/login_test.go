package settings

import (
	"fmt"
	"sync"
	"testing"
)

func TestLoginsAtOnceKeepEveryKey(t *testing.T) {
	const logins = 8
	s := &Settings{ConfigDir: t.TempDir()}
	var all sync.WaitGroup
	for i := range logins {
		all.Go(func() {
			if err := s.SaveLogin("p/m", Provider{Name: fmt.Sprint("p", i), Key: "k"}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if login, err := s.Login(); len(login.Keys) != logins {
		t.Errorf("%d keys are stored, %v", len(login.Keys), err)
	}
}

//go:build unix

package sandbox

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// profileOf gives a command's profile, with each parameter replaced by its path.
func profileOf(l limits) string {
	c, _ := seatbelt(l, []string{"ls"}) // the arguments are the same if sandbox-exec is missing
	end := slices.Index(c.Argv, "-p")
	profile := c.Argv[end+1]
	for _, flag := range c.Argv[1:end] {
		if name, path, ok := strings.Cut(flag, "="); ok {
			profile = strings.Replace(profile, `(param "`+name+`")`, path, 1)
		}
	}
	return profile
}

func TestNoPathIsReadAsPartOfAProfileOrAnOption(t *testing.T) {
	const odd = `/w/a"),b`
	c, _ := seatbelt(limits{dir: "/w", writable: []string{odd}, secret: []string{odd}}, []string{"ls"})
	got := strings.Join(c.Argv, " ")
	if strings.Count(got, odd) != 3 || strings.Count(got, "="+odd) != 3 {
		t.Errorf("the paths must be parameters: %s", got)
	}
}

func TestTheMacProfileOpensOnlyTheListedPorts(t *testing.T) {
	profile := profileOf(limits{kept: true, ports: []int{5432}})
	if strings.Count(profile, "network-outbound") != 1 || !strings.Contains(profile, `(remote tcp "localhost:5432")`) {
		t.Errorf("the profile is %s", profile)
	}
}

func TestOnlyAMacCommandWithAWayOutReachesTheTrustService(t *testing.T) {
	for want, all := range map[bool][]limits{true: {{network: true}, {ports: []int{80}}}, false: {{}, {kept: true}}} {
		for _, l := range all {
			profile := profileOf(l)
			if strings.Contains(profile, "trustd") != want || strings.Count(profile, "(") != strings.Count(profile, ")") {
				t.Errorf("the profile of %+v is %s", l, profile)
			}
		}
	}
}

func TestNoFolderAboveAClosedPathCanBeRenamedOnAMac(t *testing.T) {
	profile := profileOf(limits{
		writable: []string{"/w", "/t"},
		secret:   []string{"/w/deep/er/server.key"},
		hidden:   []string{"/w/.config/gh", "/home/.ssh"},
	})
	const want = "(deny file-write-unlink (literal /w) (literal /t) " +
		"(literal /w) (literal /w/.config) (literal /w/deep) (literal /w/deep/er))\n"
	if !strings.Contains(profile, want) {
		t.Errorf("the profile is %s", profile)
	}
}

var sysctlFilter = regexp.MustCompile(`\(sysctl-name(?:-prefix)? "([^"]*)"\)`)

func TestTheMacProfileDoesNotOpenTheEnvironmentOfOtherProcesses(t *testing.T) {
	profile := profileOf(limits{network: true})
	filters := sysctlFilter.FindAllStringSubmatch(profile, -1)
	if len(filters) == 0 || !strings.Contains(profile, "(deny process-info*)") {
		t.Errorf("the profile is %s", profile)
	}
	closed := "kern.procargs2.1"
	for _, filter := range filters {
		if strings.HasPrefix(closed, filter[1]) {
			t.Errorf("%s opens it", filter[0])
		}
	}
}

func TestTheSessionsFolderLeavesRoomForASocketsNameOnAMac(t *testing.T) {
	for given, want := range map[string]string{
		"/var/folders/ab/0123456789abcdefghij0123456789/T/":        "/tmp",
		"/private/var/folders/ab/0123456789abcdefghij0123456789/T": "/tmp",
		"/home/me/tmp": "/home/me/tmp",
	} {
		if got := tempParent(given); got != want {
			t.Errorf("for %s it is in %s", given, got)
		}
	}
}

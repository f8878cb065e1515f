# The part "windows": the Windows build under Wine. "run" has installed and built what it needs.
#
# shellcheck shell=bash disable=SC2154 # parts.sh checks the variables

# in_wine sets the variables of every run of Wine.
in_wine() {
	export WINEPREFIX=$cache/wine WINEDEBUG=-all WINEDLLOVERRIDES='mshtml=;winemenubuilder.exe=' TMPDIR=$PWD
}

# make_wine_prefix sets up a Windows 10. Go needs its bcryptprimitives.dll, which Wine 8 lacks.
make_wine_prefix() {
	in_wine
	WINEDLLOVERRIDES+=';mscoree=' wine winecfg -v win10 >wine.log 2>&1 # or it would offer to fetch Mono
	wineserver --wait
	local library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
	[[ ! -e $library ]] || return 0
	printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >forward.def
	x86_64-w64-mingw32-ld --shared --entry 0 forward.def -o "$library"
}

# windows_tests NAME runs a test binary, and prints a line for each test.
windows_tests() {
	wine "$cache/windows/$1.test.exe" -test.v -test.parallel 2 -test.timeout 5m 2>&1 | cat >"$1.log" || {
		echo "FAIL  the tests of $1; see $1.log"
		failures=$((failures + 1))
	}
	sed -n -e 's/^--- PASS:/ok   /p' -e 's/^--- FAIL:/FAIL /p' -e 's/^--- SKIP:/skip /p' "$1.log"
}

part_windows() {
	in_wine
	# MSYS2's bash stands where Git has its own, which is a build of the same. It reads etc from two folders up.
	local tools=$cache/conda/windows
	mkdir -p msys/{etc,Git/bin,Git/cmd} tmp
	cp "$tools"/Library/usr/bin/{bash.exe,msys-2.0.dll} msys/Git/bin
	printf 'none / cygdrive binary,posix=0,noacl,user 0 0\nnone /tmp usertemp binary,posix=0 0 0\n' >msys/etc/fstab
	touch msys/Git/cmd/git.exe

	export GIT_INSTALL_ROOT=Z:$PWD/msys/Git WINEPATH=Z:${tools//\//\\}\\powershell
	export TENON_TEST_PROGRAM=Z:$cache/windows/tenon.exe TENON_TEST_ACP_SDK=Z:$cache/windows/acp-sdk
	export POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off
	wineserver --persistent
	wine wineboot >wine.log 2>&1 # Wine's own services start here, so that they hold no pipe of a test
	windows_tests child
	windows_tests windows
	wineserver --kill
}

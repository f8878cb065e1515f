# Runs "$@" in this process, which leads a session of its own, beside a watcher.
# Descriptor 3 is a socket that only tenon holds the other end of. When that
# closes, because tenon asked or because it died, the watcher ends the tree.
# Descriptor 9, if it is open, holds a lock for as long as the watcher lives.
(
	# All this is in place before the program starts. Bash takes its options,
	# and a timeout for read, from the environment.
	trap '' TERM HUP INT PIPE
	set +efu
	unset TMOUT
	alive() {
		kill -0 $$ && return
		for pid in $pids; do
			[ "$pid" != "$self" ] || continue
			[ ! -e /proc/self/stat ] && kill -0 "$pid" && return
			read -r line <"/proc/$pid/stat" || continue
			case ${line##*) } in Z*) ;; *) return 0 ;; esac
		done
		return 1
	}
	# Where there is no /proc, as on macOS, this prints the ID and the group of each process of the tree.
	# The ps there shows no sessions, so a group belongs if a parent of one of its processes does.
	tree_by_ps() {
		command -p ps -A -o pid= -o ppid= -o pgid= | command -p awk -v leader=$$ '
			{ parent[$1] = $2; group[$1] = $3 }
			END {
				ours[leader] = 1
				do {
					grew = 0
					for (pid in parent)
						if (!(group[pid] in ours) && (parent[pid] in group) && (group[parent[pid]] in ours))
							grew = ours[group[pid]] = 1
				} while (grew)
				for (pid in parent)
					if (group[pid] in ours) print pid, group[pid]
			}'
	}
	{
		read -r _ <&3
		# Follow descendants into other groups and sessions.
		groups=" -$$ " sessions=" $$ " pids=" "
		if ! read -r self _ </proc/self/stat; then
			self=$(exec /bin/sh -c 'echo $PPID')
			# shellcheck disable=SC2046
			set -- $(tree_by_ps)
			while [ $# -ge 2 ]; do
				pids="$pids$1 "
				case $groups in *" -$2 "*) ;; *) groups=" -$2$groups" sessions="$sessions$2 " ;; esac
				shift 2
			done
		fi
		for _ in 1 2; do
			for stat in /proc/[0-9]*/stat; do
				read -r line <"$stat" || continue
				# shellcheck disable=SC2086 # pid, state, parent, group, session
				set -- ${line%% *} ${line##*) }
				case $sessions in *" $5 "*) ;; *)
					case $pids in *" $3 "*) sessions="$sessions$5 " ;; *) continue ;; esac ;;
				esac
				pids="$pids$1 "
				case $groups in *" -$4 "*) ;; *) groups=" -$4$groups" ;; esac
			done
		done
		echo "$sessions" >&3 # for tenon to finish with, if this takes too long
		# shellcheck disable=SC2086
		kill -s TERM -- $groups
		tries=0
		while alive && [ $((tries += 1)) -le 50 ]; do
			command -p sleep 0.01
		done
		# shellcheck disable=SC2086 # the watcher's own group is the last
		kill -s KILL -- $groups
	} &
) </dev/null >/dev/null 2>&1
exec "$@" 3<&- 9<&-

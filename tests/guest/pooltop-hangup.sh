# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# pooltop ends when it loses its terminal or its output, even if no signal tells it to.
# kernels: 6.12
# guest: --program pooltop --program tmux

export LANG=C.UTF-8

# open_terminal NAME [COMMAND]: /tmp/NAME leads to it.
open_terminal() {
	tmux new-session -d -s "$1" "${2:-sleep 1000}"
	ln -sf "$(tmux display-message -p -t "$1" '#{pane_tty}')" "/tmp/$1"
}

draws_on() {
	tmux capture-pane -p -t "$1" | grep -q 'q quit'
}

# ends_with MESSAGE: of the pooltop that /tmp/watched ran.
ends_with() {
	within 20 test -s /tmp/status && grep -q "$1" /tmp/errors && [ "$(cat /tmp/status)" = 1 ] &&
		rm /tmp/status
}

cat >/tmp/watched <<'END'
trap '' HUP PIPE
TERM=screen pooltop "$@" 2>/tmp/errors
echo $? >/tmp/status
END
mkdir -p /etc /dev/pts
mount -t devpts pts /dev/pts
echo root:x:0:0::/:/bin/sh >/etc/passwd
insmod pool_alloc.ko
open_terminal spare

# With so long a delay, only the hang-up itself can wake it.
open_terminal own 'sh /tmp/watched -d 1000'
within 20 draws_on own
tmux kill-session -t own
check "it ends with its terminal, though SIGHUP is ignored" ends_with 'terminal has gone'

for lost in input output; do
	open_terminal input
	open_terminal output
	setsid sh /tmp/watched -d 0.1 </tmp/input >/tmp/output &
	within 20 draws_on output
	sleep 1
	check "in a session of its own, it runs on while no key comes" test ! -e /tmp/status
	tmux kill-session -t $lost
	check "and ends when its $lost alone hangs up" ends_with 'terminal has gone'
	tmux kill-session -a -t spare
done

# A background job that cannot be stopped gets EIO from a terminal that is still there.
open_terminal job "trap '' TTIN TTOU; set -m; sh /tmp/watched -d 1000 & sleep 1000"
within 20 draws_on job
tmux send-keys -t job x Enter
check "it ends when it may not read its terminal" ends_with 'terminal has gone'

# shellcheck disable=SC2094  # The link is only tested.
for report in --once --json; do
	open_terminal output
	{
		tmux kill-session -t output
		within 20 test ! -e /tmp/output
		sh /tmp/watched -d 0 $report
	} >/tmp/output
	check "$report fails on a terminal that has gone" ends_with 'cannot write'
	{
		while echo 2>/dev/null; do sleep 0.1; done &
		wait
		sh /tmp/watched -d 0 $report
	} | true
	check "and on a pipe with no reader" ends_with 'cannot write'
done
for option in --help --version; do
	sh /tmp/watched $option >/dev/full
	check "$option fails on a full disk" ends_with 'cannot write'
done
tmux kill-server

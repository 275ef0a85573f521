# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034,SC2154
# For guest.sh: Jool as a stateful NAT64 between two network namespaces. $COUNT is of clients.

MODULE=jool_common

# Busybox's shell would prefer its own.
ip() {
	/bin/ip "$@"
}

# link NAMESPACE OUR_ADDRESS ITS_ADDRESS PREFIX_LENGTH
link() {
	ip netns add "$1"
	# Closed connections would otherwise hold more memory than Jool does.
	ip netns exec "$1" sysctl -qw net.ipv6.conf.default.accept_dad=0 \
		net.ipv4.ping_group_range='0 0' net.ipv4.tcp_max_tw_buckets=0
	ip link add "$1" up type veth peer name eth0 netns "$1"
	ip address add "$2/$4" dev "$1"
	ip -n "$1" link set eth0 up
	ip -n "$1" address add "$3/$4" dev eth0
	ip -n "$1" route add default via "$2"
}

set_up() {
	local module

	for module in veth nf_defrag_ipv4 nf_defrag_ipv6 x_tables; do
		insmod $module.ko
	done
	mkdir -p /run /var
	ln -s /run /var/run
	sysctl -qw net.ipv6.conf.default.accept_dad=0 net.ipv6.conf.all.forwarding=1 \
		net.ipv4.ip_forward=1
	link client 2001:db8::1 2001:db8::2 64
	link server 192.0.2.1 192.0.2.2 24
}

add_ports() {
	local protocol

	for protocol in udp tcp icmp; do
		jool pool4 add --$protocol 192.0.2.1 1024-65535
	done
}

start() {
	insmod "$side/jool.ko"
	jool instance add --netfilter --pool6 64:ff9b::/96
	# The clients share an address, so their ports must count in the choice of Jool's.
	jool global update f-args 15
	add_ports
}

fill() {
	work flows "$COUNT"
}

# Sessions go with their ports.
empty() {
	jool pool4 flush
}

stop() {
	jool instance remove
	rmmod jool
}

# counter NAME: one of Jool's own.
counter() {
	jool stats display --all | awk -v name="JSTAT_$1:" '$1 == name { print $2 }'
}

check_filled() {
	check "each flow has a session" [ "$(counter SESSIONS)" -eq $((COUNT * 5 + (COUNT + 3) / 4)) ]
	check "the pool has each session" [ "$(live session_nodes)" -eq "$(counter SESSIONS)" ]
	check "and each binding" [ "$(live bib_nodes)" -eq "$(counter BIB_ENTRIES)" ]
	check "each packet's state came from it" \
		[ "$(cell "$pool/caches" jool_xlations allocs)" -ge "$(counter SUCCESS)" ]
	check "no cache stays on slab" refuses logged 'stays on slab'
	full=$(field "$pool/stats" held)
}

check_emptied() {
	local limit=$((full / 2 / 4096 * 4096))

	check "a flush frees every session" [ "$(live session_nodes)" -eq 0 ]

	add_ports
	put 1 "$controls/trim"
	put $limit "$controls/limit"
	check "under half the memory, a packet is dropped" says 'lost a packet' fill
	check "for the limit" [ "$(field "$pool/stats" failures_limit)" -gt 0 ]
	check "which holds" [ "$(field "$pool/stats" held)" -le $limit ]
	empty
	add_ports
	check "flows pass again once sessions have gone" work flows $((COUNT / 8))
	put 0 "$controls/limit"
	check "without the limit, all do" fill
}

check_stopped() {
	check "Jool frees its sessions as it stops" within 10 none_live session_nodes
}

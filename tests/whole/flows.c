// SPDX-License-Identifier: GPL-2.0
/*
 * Flows from an IPv6 client to an IPv4 server, in the network namespaces that jool.sh sets up.
 * One task plays both, so each packet is checked before the next is sent.
 */

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/icmp6.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

constexpr char SERVER[] = "64:ff9b::192.0.2.2";
constexpr char TRANSLATOR[] = "192.0.2.1";
constexpr int SERVER_PORT = 1000;
constexpr int CLIENT_PORT = 2000;
constexpr int UDP_SERVICES = 4;
constexpr int CLIENTS_PER_TCP = 4;
constexpr int PATIENCE_MS = 3000;

struct message {
	struct icmp6_hdr icmp;
	unsigned int client;
	unsigned int service;
	char filling[48];
};

static void enter(const char *namespace)
{
	int fd = must(open(namespace, O_RDONLY));

	must(setns(fd, CLONE_NEWNET));
	close(fd);
}

static int server_socket(int type, unsigned int service)
{
	struct sockaddr_in own = {
		.sin_family = AF_INET,
		.sin_port = htons(SERVER_PORT + service),
	};
	int fd = must(socket(AF_INET, type, 0));

	must(bind(fd, (struct sockaddr *)&own, sizeof(own)));
	return fd;
}

static int client_socket(int type, int protocol, unsigned int client)
{
	struct sockaddr_in6 own = {
		.sin6_family = AF_INET6,
		.sin6_port = htons(CLIENT_PORT + client),
	};
	int fd = must(socket(AF_INET6, type | SOCK_NONBLOCK, protocol));

	must(bind(fd, (struct sockaddr *)&own, sizeof(own)));
	return fd;
}

static int connect_to(int fd, unsigned int service)
{
	struct sockaddr_in6 server = {
		.sin6_family = AF_INET6,
		.sin6_port = htons(SERVER_PORT + service),
	};

	inet_pton(AF_INET6, SERVER, &server.sin6_addr);
	return connect(fd, (struct sockaddr *)&server, sizeof(server));
}

static void await(int fd, const struct message *sent)
{
	struct pollfd waiter = { .fd = fd, .events = POLLIN };

	if (!must(poll(&waiter, 1, PATIENCE_MS)))
		errx(EXIT_FAILURE, "client %u lost a packet", sent->client);
}

static void receive(int fd, const struct message *sent, struct sockaddr_in *from)
{
	socklen_t length = sizeof(*from);
	struct message got;

	await(fd, sent);
	if (must(recvfrom(fd, &got, sizeof(got), 0, (struct sockaddr *)from,
			  from ? &length : nullptr)) != sizeof(got) ||
	    memcmp(&got.client, &sent->client, sizeof(got) - sizeof(got.icmp)))
		errx(EXIT_FAILURE, "client %u: the wrong bytes arrived", sent->client);
}

static void check_translated(const struct sockaddr_in *from)
{
	if (from->sin_addr.s_addr != inet_addr(TRANSLATOR))
		errx(EXIT_FAILURE, "a packet came from %s", inet_ntoa(from->sin_addr));
}

static void udp_flows(const int *servers, struct message *message)
{
	int fd = client_socket(SOCK_DGRAM, 0, message->client);
	struct sockaddr_in from;

	for (message->service = 0; message->service < UDP_SERVICES; message->service++) {
		int server = servers[message->service];

		must(connect_to(fd, message->service));
		must(write(fd, message, sizeof(*message)));
		receive(server, message, &from);
		check_translated(&from);
		must(sendto(server, message, sizeof(*message), 0, (struct sockaddr *)&from,
			    sizeof(from)));
		receive(fd, message, nullptr);
	}
	close(fd);
}

static void icmp_flow(const struct message *message)
{
	int fd = client_socket(SOCK_DGRAM, IPPROTO_ICMPV6, message->client);

	must(connect_to(fd, 0));
	must(write(fd, message, sizeof(*message)));
	receive(fd, message, nullptr);
	close(fd);
}

static void tcp_flow(int listener, const struct message *message)
{
	int fd = client_socket(SOCK_STREAM, 0, message->client), server;
	struct sockaddr_in from;
	socklen_t length = sizeof(from);

	/* It does not block, so the listener shows whether it worked. */
	connect_to(fd, 0);
	await(listener, message);
	server = must(accept(listener, (struct sockaddr *)&from, &length));
	check_translated(&from);
	must(write(fd, message, sizeof(*message)));
	receive(server, message, nullptr);
	must(write(server, message, sizeof(*message)));
	receive(fd, message, nullptr);
	close(fd);
	close(server);
}

void send_flows(unsigned int clients)
{
	struct message message = { .icmp.icmp6_type = ICMP6_ECHO_REQUEST };
	int servers[UDP_SERVICES], listener;

	enter("/run/netns/server");
	for (unsigned int i = 0; i < UDP_SERVICES; i++)
		servers[i] = server_socket(SOCK_DGRAM, i);
	listener = server_socket(SOCK_STREAM, 0);
	must(listen(listener, 8));

	enter("/run/netns/client");
	for (; message.client < clients; message.client++) {
		memset(message.filling, message.client, sizeof(message.filling));
		udp_flows(servers, &message);
		icmp_flow(&message);
		if (message.client % CLIENTS_PER_TCP == 0)
			tcp_flow(listener, &message);
		gauge_progress(message.client + 1, clients);
	}
}

"""A name server on loopback, over UDP and TCP, that knows a few names under .test."""
import socket
import socketserver
import struct
import threading

A, CNAME, AAAA = 1, 5, 28
SERVER_FAILURE, NO_SUCH_NAME = 2, 3
TRUNCATED = 0x200

# Every address is the machine's own.
ZONE = {
    "four.test": ["127.0.0.1"],
    "six.test": ["::1"],
    "both.test": ["127.0.0.1", "::1"],
    "mixed.test": ["127.0.0.1", "127.0.0.2", "127.0.0.2", "127.0.0.3", "::1"],
    "two.test": ["127.0.0.2", "127.0.0.3"],
    "many.test": [f"127.0.1.{n}" for n in range(1, 101)],  # too many for UDP
    "only-a.test": ["127.0.0.4"],  # is silent about IPv6
    "empty.test": [],
    "short.search.test": ["127.0.0.5"],
    "short": ["::1"],  # must lose to the search domain's
    "listed.test": ["127.0.0.9", "::1"],  # must lose to the hosts file's
}


def encode(name):
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


def record(name, kind, data):
    return encode(name) + struct.pack("!HHIH", kind, 1, 60, len(data)) + data


def answer(query, size_limit):
    """Returns None for silence."""
    labels, end = [], 12
    while query[end]:
        labels.append(query[end + 1:end + 1 + query[end]].decode().lower())
        end += 1 + query[end]
    name, kind = ".".join(labels), int.from_bytes(query[end + 1:end + 3], "big")
    if name.startswith("silent.") or (name, kind) == ("only-a.test", AAAA):
        return None
    records = []
    if name == "alias.test":
        records, name = [record(name, CNAME, encode("four.test"))], "four.test"
    family = socket.AF_INET6 if kind == AAAA else socket.AF_INET
    records += [record(name, kind, socket.inet_pton(family, address))
                for address in ZONE.get(name, []) if (":" in address) == (kind == AAAA)]
    flags = 0 if name in ZONE else SERVER_FAILURE if name.startswith("broken.") else NO_SUCH_NAME
    if sum(map(len, records)) > size_limit:
        flags, records = TRUNCATED, []
    header = query[:2] + struct.pack("!5H", 0x8580 | flags, 1, len(records), 0, 0)
    return header + query[12:end + 5] + b"".join(records)


class Datagrams(socketserver.BaseRequestHandler):
    def handle(self):
        query, server = self.request
        if reply := answer(query, 400):
            server.sendto(reply, self.client_address)


class Streams(socketserver.StreamRequestHandler):
    def handle(self):
        while size := self.rfile.read(2):
            if reply := answer(self.rfile.read(int.from_bytes(size, "big")), 60000):
                self.wfile.write(len(reply).to_bytes(2, "big") + reply)


def start():
    """Returns the port. The server runs until the process ends."""
    while True:
        tcp = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Streams)
        try:
            udp = socketserver.UDPServer(tcp.server_address, Datagrams)
            break
        except OSError:
            tcp.server_close()
    tcp.daemon_threads = True
    udp.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
    for server in tcp, udp:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    return tcp.server_address[1]

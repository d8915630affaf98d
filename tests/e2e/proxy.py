"""A loopback proxy in front of the test's PostgreSQL that loses the answer to a commit."""

import contextlib
import select
import socket
import threading

from psycopg.conninfo import conninfo_to_dict, make_conninfo


class LossyProxy:
    """The first `losses` transactions that append a record are committed, and their clients cut off unanswered."""

    def __init__(self, url, losses):
        self.losses = losses
        self.upstream = ("127.0.0.1", int(conninfo_to_dict(url)["port"]))
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = make_conninfo(url, port=self.listener.getsockname()[1], sslmode="disable")
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.relay, args=(self.listener.accept()[0],), daemon=True).start()

    def relay(self, client):
        appended = False
        with client, socket.create_connection(self.upstream) as server, contextlib.suppress(OSError):
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (server if source is client else client).sendall(data)
                appended = appended or b"COPY audit.records" in data
                if source is client and b"COMMIT\0" in data and appended and self.losses > 0:
                    self.losses -= 1
                    server.recv(65536)
                    return

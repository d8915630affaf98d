"""A web server on loopback that stands for the world outside."""

import base64
import gzip
import io
import json
import ssl
import subprocess
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

WHEEL = "greeting-1.0-py3-none-any.whl"
NOISE = bytes(range(256)) * 4096


def make_wheel():
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("greeting.py", "WORD = 'installed'\n")
        archive.writestr("greeting-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n")
        archive.writestr(
            "greeting-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        archive.writestr("greeting-1.0.dist-info/RECORD", "")
    return wheel.getvalue()


def make_identity(folder, name, subject="DNS:localhost"):
    key, certificate = folder / f"{name}.key", folder / f"{name}.crt"
    options = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name}"
    command = ["openssl", *options.split(), "-addext", f"subjectAltName={subject}", "-keyout", key, "-out", certificate]
    subprocess.run(command, capture_output=True, check=True)
    return certificate, key


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        if self.path == "/refuse":
            return self.answer(b"", 413, Connection="close")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        credential = self.headers.get("Authorization", "")
        match self.path.split("/", 2)[1:]:
            case ["echo"]:
                echo = {"plain": credential, "encoded": base64.b64encode(credential.encode()).decode()}
                self.answer(json.dumps(echo | {"body": body.decode()}).encode(), X_Echo=credential)
            case ["dribble"]:
                chunks = b"".join(b"1\r\n%c\r\n" % byte for byte in credential.encode())
                self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks + b"0\r\n\r\n")
            case ["zipped"]:
                self.answer(gzip.compress(credential.encode()), Content_Encoding="gzip")
            case ["to", url]:
                self.answer(b"", 302, Location=unquote(url))
            case ["terse"]:
                self.wfile.write(b"HTTP/1.1 200\r\nContent-Length: 3\r\n\r\nok\n")
            case ["last"]:
                self.answer(b"bye\n")
                self.close_connection = True
            case ["noise"]:
                self.answer(NOISE)
            case ["simple", "greeting/"]:
                self.answer(f'<a href="/{WHEEL}">{WHEEL}</a>'.encode(), Content_Type="text/html")
            case [name] if name == WHEEL:
                self.answer(make_wheel())
            case _:
                self.answer(b"hello\n")

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


class Upstream(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, identity=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.connections = 0
        self.host = f"localhost:{self.server_port}"
        self.url = f"{'https' if identity else 'http'}://{self.host}"
        if identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*identity)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def handle_error(self, *_):
        """Tests cut connections on purpose."""

    def credentials(self):
        return [headers.get_all("Authorization") for _, headers in self.requests]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

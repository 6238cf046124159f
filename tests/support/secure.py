"""A private certificate authority, and a proxy that tunnels to loopback."""

import base64
import select
import socket
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self, folder, name="authority"):
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name.from_rfc4514_string(f"CN={name}")
        self.certificate = self._signed(self.name, self.key, x509.BasicConstraints(ca=True, path_length=None))
        self.file = folder / f"{name}.pem"
        self.file.write_bytes(self.certificate.public_bytes(PEM))

    def _signed(self, name, key, extension):
        day, now = timedelta(1), datetime.now(UTC)
        builder = x509.CertificateBuilder(
            self.name, name, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        return builder.add_extension(extension, critical=True).sign(self.key, hashes.SHA256())

    def secure(self, site, address="127.0.0.1"):
        """Turns a Site to HTTPS, with a certificate for that address."""
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
        certificate = self._signed(x509.Name.from_rfc4514_string("CN=site"), key, names)
        private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        file = self.file.with_suffix(".site")
        file.write_bytes(private + certificate.public_bytes(PEM))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file)
        site.server.socket = context.wrap_socket(site.server.socket, server_side=True)
        site.url = site.url.replace("http:", "https:")
        return site


class Proxy(ThreadingHTTPServer):
    """Answers CONNECT for one site, and refuses all else. `ports` are the local ports of its tunnels."""

    daemon_threads = True

    def __init__(self, site, login=None):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.target = site.server.server_address
        self.authorization = login and f"Basic {base64.b64encode(login.encode()).decode()}"
        self.ports = set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        proxy = self.server
        if self.path != "{}:{}".format(*proxy.target):
            return self.send_error(403)
        is_admitted = not proxy.authorization or self.headers["Proxy-Authorization"] == proxy.authorization
        self.send_response(200 if is_admitted else 407)
        if not is_admitted:
            self.send_header("Proxy-Authenticate", 'Basic realm="proxy"')
            return self.end_headers()
        with socket.create_connection(proxy.target) as site, suppress(OSError):
            proxy.ports.add(site.getsockname()[1])
            self.end_headers()
            other = {site: self.connection, self.connection: site}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)
        return None

    def log_message(self, *args):
        pass

"""The certificate authorities that a crawl trusts: the system's, and those in WDM_CA_FILE."""

import ssl
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from OpenSSL import SSL, crypto
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from twisted.internet.interfaces import IOpenSSLClientConnectionCreator
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer  # type: ignore[import-untyped]

from wiccap_scrapy.crawl._compat import wrap_tls_policy
from wiccap_scrapy.errors import BadUsage

# On these, OpenSSL doesn't know where the system keeps its authorities.
_HAS_OWN_STORE = sys.platform in ("darwin", "win32")


def certificate_advice(error: str) -> str:
    """Returns what to add to an error of OpenSSL or Chromium if it is about a certificate, and else nothing."""
    if "VerificationError" in error or "ERR_CERT_COMMON_NAME" in error:
        cause = "The certificate is for another host, so check the address."
    elif "certificate" in error.lower() or "ERR_CERT_" in error:
        cause = "If a private authority signed the certificate, set WDM_CA_FILE to that authority's certificate."
    else:
        return ""
    return f" {cause} DOWNLOAD_VERIFY_CERTIFICATES=False accepts any certificate, also a forged one."


def own_authorities(settings: BaseSettings) -> list[bytes]:
    """Returns the certificates in WDM_CA_FILE, in DER. Raises BadUsage if it has none."""
    if not (name := settings.get("WDM_CA_FILE")):
        return []
    try:
        content = Path(name).expanduser().read_bytes()
        is_pem = b"-----BEGIN" in content
        found = x509.load_pem_x509_certificates(content) if is_pem else [x509.load_der_x509_certificate(content)]
    except OSError as error:
        raise BadUsage(f"WDM_CA_FILE={name} can't be read: {error.strerror}.") from None
    except ValueError:
        raise BadUsage(f"WDM_CA_FILE={name} holds no certificate, or a damaged one. Give a PEM or DER file.") from None
    return [certificate.public_bytes(Encoding.DER) for certificate in found]


def browser_authorities(settings: BaseSettings) -> list[bytes]:
    """Returns what Chromium must be given to trust the same as Scrapy. On Linux it doesn't read the system's."""
    system = [] if _HAS_OWN_STORE else ssl.create_default_context().get_ca_certs(binary_form=True)
    return [*system, *own_authorities(settings)]


class HttpsHandler(HTTP11DownloadHandler):
    """Scrapy's handler, with the authorities that OpenSSL doesn't find by itself."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        own = own_authorities(crawler.settings)
        if crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES") and (own or _HAS_OWN_STORE):
            wrap_tls_policy(self, lambda policy: _TrustingPolicy(policy, own))


@implementer(IPolicyForHTTPS)
class _TrustingPolicy:
    def __init__(self, policy: Any, own: list[bytes]) -> None:
        self.policy = policy
        self.own = own

    @cached_property
    def authorities(self) -> list[crypto.X509]:
        return [crypto.load_certificate(crypto.FILETYPE_ASN1, each) for each in (*self.own, *_system_store())]

    def creatorForNetloc(self, hostname: bytes, port: int) -> "_TrustingCreator":
        return _TrustingCreator(self.policy.creatorForNetloc(hostname, port), self.authorities)


@implementer(IOpenSSLClientConnectionCreator)
class _TrustingCreator:
    def __init__(self, creator: Any, authorities: list[crypto.X509]) -> None:
        self.creator = creator
        self.authorities = authorities

    def clientConnectionForTLS(self, tlsProtocol: Any) -> SSL.Connection:
        connection: SSL.Connection = self.creator.clientConnectionForTLS(tlsProtocol)
        store = connection.get_context().get_cert_store()
        assert store
        store.set_flags(crypto.X509StoreFlags.PARTIAL_CHAIN)  # An intermediate authority will do, as in Chromium.
        for authority in self.authorities:
            store.add_cert(authority)
        return connection


def _system_store() -> Iterator[bytes]:
    if _HAS_OWN_STORE:
        import wassima

        # Windows fetches a public root only when one of its own programs first needs it, so Mozilla's are added.
        yield from wassima.root_der_certificates(hybrid_store=True)

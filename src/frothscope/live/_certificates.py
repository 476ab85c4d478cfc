"""Certificates and keys, for the links in both directions."""

import ssl
from pathlib import Path
from typing import TYPE_CHECKING

from frothscope.core import InputError

if TYPE_CHECKING:  # it comes with the `plant` extra, and only OPC UA needs it
    from cryptography.x509 import Certificate


def tls_context(
    authority: Path | None, certificate: Path | None, private_key: Path | None, owner: str
) -> ssl.SSLContext:
    """Return a client's context. Without `authority`, it trusts the system's."""
    try:
        context = ssl.create_default_context(cafile=authority)
        if certificate:
            context.load_cert_chain(certificate, private_key, "")
    except OSError as error:
        raise InputError(f"{owner} cannot use its certificates: {error}.") from None
    return context


def read_certificate(path: Path) -> "Certificate":
    """Read PEM or DER."""
    from cryptography import x509

    content = path.read_bytes()
    is_pem = b"-----BEGIN" in content
    return (x509.load_pem_x509_certificate if is_pem else x509.load_der_x509_certificate)(content)


def opcua_identity(
    certificate_file: Path | None, key_file: Path | None, owner: str
) -> tuple[str, bytes, bytes] | None:
    """Return the application's URI, which its certificate must state, that as DER, and its key."""
    from cryptography import x509
    from cryptography.hazmat.primitives import serialization

    if not (certificate_file and key_file):
        return None
    try:
        certificate, key = read_certificate(certificate_file), key_file.read_bytes()
        if serialization.load_pem_private_key(key, None).public_key() != certificate.public_key():
            raise ValueError
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        uri = names.get_values_for_type(x509.UniformResourceIdentifier)[0]
    except (OSError, ValueError, TypeError, IndexError, x509.ExtensionNotFound):
        raise InputError(
            f"{owner} needs a readable certificate with a URI among its alternative names, and its "
            "private key as PEM without a password."
        ) from None
    return uri, certificate.public_bytes(serialization.Encoding.DER), key

"""Reads a saved email. Its attachments are named in the report."""

import email
import email.policy
import io
from collections.abc import Iterator
from typing import cast

from reticent.documents.readers import html, office, plain
from reticent.documents.readers.blocks import Block, Omission, Passage, Title
from reticent.errors import InvalidInput
from reticent.files.source import Source


def blocks(source: Source) -> Iterator[Block]:
    with office.refusing_damage():
        # An editor may have added a byte-order mark or blank lines, which would hide the headers.
        content = source.rewind().read().removeprefix(b"\xef\xbb\xbf").lstrip()
        message = email.message_from_bytes(content, policy=email.policy.default)
        if not (message["From"] or message["Subject"]):
            raise InvalidInput("It is not an email: it has no sender or subject. Give it its real extension.")
        yield Title(str(message["Subject"] or ""))
        yield Passage(
            "\n".join(f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Date") if message[name])
        )
        # The HTML form shows tables and struck text, which the plain one loses.
        if body := message.get_body(("html", "plain")):
            reader = html if body.get_content_subtype() == "html" else plain
            text = cast(bytes, body.get_payload(decode=True))
            if charset := body.get_content_charset():
                text = body.get_content().encode()
            part = Source(source.name, io.BytesIO(text), charset and "utf-8", source.warnings)
            yield from reader.blocks(part) if text else ()
        for other in message.walk():
            is_alternative = other.get_content_maintype() == "text" and not other.get_filename()
            if other.get_content_maintype() != "multipart" and other is not body and not is_alternative:
                name = other.get_filename() or other.get_content_type()
                yield Omission(f"The attachment {name!r} was not read. Save it, and ingest it as a file.")

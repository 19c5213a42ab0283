"""Credentials travel in addresses. Text that is shown or stored passes through here."""

import re

_USER = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?]*|url: /[^\s?]*)\?[^\s'\"]*")


def redacted(text: object) -> str:
    """The text, without the user, password and query of any address in it."""
    return _QUERY.sub(r"\1", _USER.sub("", str(text)))

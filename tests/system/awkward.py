"""Text that would do harm if it were taken for anything but text, and how to tell that it was not.

Wherever one of these could begin a line, an attribute or a word of its own, that is FORGED.
"""

import os
import re

AWKWARD = {
    "newline": "a\nFORGED = 1",
    "return": "a\rFORGED = 1",
    "separators": "a\x85FORGED\u2028FORGED\vFORGED\fFORGED\x1eFORGED",
    "event": "a\n...\n005 (999.000.000) 2001-01-01 00:00:00 Job terminated.\n...",
    "dots": "\u00a0...",
    "quotes": "a\"; FORGED = \"1' 'b",
    "name": 'Owner = "FORGED" //',
    "backslash": "a\\",
    "escapes": 'a\\"\\n\\',
    "terminal": "a\x1b]0;title\x07\x1b[2J\x7fb",
    "c1": "a\x9b2Jb",
    "bytes": os.fsdecode(b"a\x9b2J\xff\xc0\x8aFORGED"),
    "format": "%s%n%999999d",
    "dash": "--FORGED",
    "sql": "a'); DROP TABLE jobs; --",
    "macro": "$(Process)$ENV(PATH)$INT(no)$(DOLLAR)",
    "match": "$$(Name)$$(Nope)$$([1+1])",
    "shell": "`touch FORGED`;$(touch FORGED)",
    "mail": "a\n~!touch FORGED\nBcc: FORGED",
}
TEXTS = list(AWKWARD.values())
# What a line of a DAG file or of xpool.conf can hold.
ONE_LINE = [text for text in TEXTS if not re.search("[\0-\x1f\x7f]", text)]
# Only its own syntax has slashes.
FILE_NAMES = [text.replace("/", "") for text in TEXTS]

CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\udc80-\udc9f]")
STRAY_BYTE = re.compile("[\udc80-\udcff]")


def quoted(text, quote='"'):
    """As a string of the new syntax, or with single quotes as a name."""
    return quote + "".join(chr(byte) if chr(byte) in " $()" or chr(byte).isalnum() and byte < 128
                           else f"\\{byte:03o}" for byte in os.fsencode(text)) + quote


def from_json(value):
    """Bytes that are not UTF-8 come as an expression."""
    if not (match := re.fullmatch(r'/Expr\("(.*)"\)/', value)):
        return value
    return os.fsdecode(match[1].encode().decode("unicode_escape").encode("latin-1"))


def read(path):
    return os.fsdecode(path.read_bytes())


def assert_harmless(text, for_people=True):
    """Values for programs may be in an encoding other than UTF-8."""
    assert not CONTROL.search(text), ascii(text)
    assert not (for_people and STRAY_BYTE.search(text)), ascii(text)
    assert not re.search(r"^(FORGED|~|Bcc:|005 \(999)", text, re.M), ascii(text)


def assert_events(path, codes):
    """It has these events, however lax its reader is."""
    text = read(path)
    assert_harmless(text)
    assert [int(code) for code in re.findall(r"(\d{3}) \(\d+\.", text)] == codes
    assert text.count("...\n") == len(codes)
    assert [line.strip() for line in text.splitlines()].count("...") == len(codes)


def assert_daemon_logs(pool):
    for path in pool.dir.glob("log/*.log"):
        assert_harmless(read(path))
        for line in read(path).splitlines():
            assert re.match(r"\d{4}-\d\d-\d\d [\d:.]{12} \[\d+\] ", line), (path.name, line)

"""Whatever gzip and zstd themselves call whole is read, and nothing after it is dropped in silence."""

import gzip
import resource
import struct
import subprocess
import zlib

import pytest
from test_command import unsanitized

FIRST, SECOND = b"x,y\n1,2\n2,5\n3,5\n", b"4,9\n5,8\n"
BUFFER_BYTES = 128 << 10  # of stored bytes, in the decoder


def zstd(content, *options):
    return subprocess.run(["zstd", *options], input=content, capture_output=True, check=True).stdout


def member(content, comment=b"note", extra=b"AB\x02\x00xy", crc_error=0):
    """With every optional field of RFC 1952."""
    header = (
        b"\x1f\x8b\x08\x1e" + bytes(6) + struct.pack("<H", len(extra)) + extra + b"t.csv\0" + comment + b"\0"
    )
    return header + struct.pack("<H", (zlib.crc32(header) + crc_error) & 0xFFFF) + gzip.compress(content)[10:]


def fit(fitline, content):
    return fitline.json("fit", fitline.write("t", content))


def test_a_gzip_header_or_trailer_may_lie_across_the_end_of_a_buffer_at_any_byte(fitline):
    want = fit(fitline, FIRST + SECOND)
    for gap in range(-10, len(member(SECOND)) + 1):
        comment = b"c" * (BUFFER_BYTES - gap - len(member(FIRST, b"")))
        assert fit(fitline, member(FIRST, comment) + member(SECOND)) == want, gap
    assert fit(fitline, member(FIRST + SECOND, b"c" * 2 * BUFFER_BYTES, extra=b"")) == want


@pytest.mark.parametrize("content", [member(FIRST, crc_error=1), member(FIRST) + member(SECOND)[:15]])
def test_a_damaged_or_cut_gzip_header_is_refused(fitline, content):
    assert "cannot be decompressed" in fitline.error("fit", fitline.write("t", content))


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_padding_is_skipped_but_rows_after_the_data_are_an_error(fitline, compress):
    want = fit(fitline, FIRST + SECOND)
    for padding in (b"\n", b"\r\n\r\n", b"\0" * BUFFER_BYTES + b" \n"):
        assert fit(fitline, compress(FIRST) + padding + compress(SECOND) + padding) == want
    for rest in (SECOND, b"\n7"):
        assert "other bytes follow" in fitline.error("fit", fitline.write("t", compress(FIRST) + rest))


def with_window(log):
    """A frame of RFC 8878 with one raw block, and no size that would make its window smaller."""
    return (
        b"\x28\xb5\x2f\xfd\x00" + bytes([log - 10 << 3]) + (len(FIRST) * 8 + 1).to_bytes(3, "little") + FIRST
    )


def test_zstd_may_have_a_long_window(fitline):
    want = fit(fitline, FIRST)
    assert fit(fitline, zstd(FIRST, "--long=28")) == want
    assert fit(fitline, with_window(31)) == want


@unsanitized
def test_a_window_beyond_the_memory_limit_is_named(fitline):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

    said = fitline.error("fit", fitline.write("t", with_window(30)), preexec_fn=cap)
    assert "memory" in said and "--long" in said

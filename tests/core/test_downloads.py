import hashlib

import pytest

from harness import HarnessError
from harness.downloads import Download

CONTENT = b"music" * 1000
CHECKSUM = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"


@pytest.fixture
def download(server):
    server.files["/a.bin"] = CONTENT
    return Download(f"{server.url}/a.bin", "set/a.bin", CHECKSUM)


def test_a_file_is_downloaded_once_and_again_when_damaged(server, download):
    assert download.fetch().read_bytes() == CONTENT
    download.fetch().write_bytes(b"damaged")
    assert len(server.requests) == 1
    assert download.fetch().read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["other content", "cut short", "absent"])
def test_a_failed_download_leaves_nothing_and_names_the_way_out(server, download, fault):
    server.files = {} if fault == "absent" else {"/a.bin": CONTENT[1:]}
    server.bytes_withheld = int(fault == "cut short")
    with pytest.raises(HarnessError, match="--dataset"):
        download.fetch()
    assert [path for path in download.path.parent.iterdir() if path.suffix != ".lock"] == []


def test_without_a_published_checksum_the_first_copy_is_pinned(server, download):
    unpinned = Download(download.url, download.target, None)
    unpinned.fetch().unlink()
    server.files["/a.bin"] = b"changed"
    with pytest.raises(HarnessError, match="does not match"):
        unpinned.fetch()

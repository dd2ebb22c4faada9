import gzip

import pytest

from reference.loading import UnreadableFileError, load
from reference.models import Command

HEADER = "id,language,platform,name,created,updated,revision\n"
TIMES = "2020-01-01T00:00:00Z,2024-05-31T09:30:00Z"
GOOD = f"{HEADER}1,pt_BR,linux,café,{TIMES},abc\n"

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def load_bytes(tmp_path):
    def run(data):
        path = tmp_path / "pages.csv"
        path.write_bytes(data)
        return load(path)

    return run


@pytest.mark.parametrize(
    "data",
    [
        GOOD.encode(),
        GOOD.encode("utf-8-sig"),
        GOOD.replace("\n", "\r\n").encode(),
        gzip.compress(GOOD.encode("utf-8-sig"), mtime=0),
        GOOD.replace(",", ", ").replace("id", "ID").encode() + b"\n,,,,,,\n",
        GOOD.replace("T09:30:00Z", " 09:30").encode(),
        GOOD.replace(",", ";").encode(),
        GOOD.replace(",", "\t").encode(),
        f"sep=;\n{GOOD.replace(',', ';')}".encode(),
        f"Pages, May 2024\n\n{GOOD}".encode(),
        GOOD.replace("abc", "abc,,").encode(),
    ],
    ids=["plain", "bom", "crlf", "gzip", "spaces", "no-zone", ";", "tab", "sep", "title", "wide"],
)
def test_files_as_people_save_them_load_alike(load_bytes, listed, data):
    assert load_bytes(data).problems == []
    url = listed()["/pt_BR/linux/caf%C3%A9/"]
    assert url.findtext("{*}lastmod").startswith("2024-05-31T09:30:00")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"x,en,linux,ls,{TIMES},abc", "id 'x'"),
        (f"1,en,linux,ls,{TIMES},abc", "id 1 repeats line 2"),
        (f"2,English,linux,ls,{TIMES},abc", "language 'English'"),
        (f"2,en,mac os,ls,{TIMES},abc", "platform 'mac os'"),
        (f"2,en,linux,a/b,{TIMES},abc", "name 'a/b'"),
        (f"2,en,linux,,{TIMES},abc", "name is empty"),
        (f"2,pt_BR,linux,café,{TIMES},abc", "another page is already at /pt_BR/linux/café/"),
        ("2,en,linux,ls,2020-01-01,31/05/2024,abc", "updated '31/05/2024'"),
        ("2,en,linux", "3 cells"),
    ],
)
def test_a_bad_row_is_named_and_costs_only_itself(load_bytes, row, cause):
    report = load_bytes(f"{GOOD}{row}\n3,en,linux,cp,{TIMES},abc\n".encode())
    [problem] = report.problems
    assert problem.startswith(f"line 3: {cause}")
    assert sorted(Command.objects.values_list("name", flat=True)) == ["café", "cp"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "lacks the columns"),
        (GOOD.replace(",", ";").replace("name", "title").encode(), "lacks the columns name\\."),
        (GOOD.encode("cp1252"), "line 2: not UTF-8"),
        (gzip.compress(GOOD.encode(), mtime=0)[:-9], "Cannot read"),
        (f'{GOOD}2,en,linux,"ls\n'.encode(), "line 3"),
    ],
    ids=["empty", "no-name", "cp1252", "truncated", "open-quote"],
)
def test_an_unusable_file_is_refused_whole(load_bytes, data, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        load_bytes(data)
    assert not Command.objects.exists()


def test_loading_again_moves_a_renamed_page(load_bytes, listed):
    load_bytes(GOOD.encode())
    assert "/pt_BR/linux/caf%C3%A9/" in listed()
    load_bytes(GOOD.replace("café", "tea").encode())
    assert [path for path in listed() if "pt_BR" in path] == ["/pt_BR/linux/tea/"]


def test_awkward_names_are_listed_and_open(load_bytes, listed, client):
    names = [".", "..", "%", "%41", "c++", "[", "^", "{", "~", ",", "a b", "?", "#", "<b>&"]
    rows = [f'{number},en,common,"{name}",{TIMES},abc\n' for number, name in enumerate(names)]
    load_bytes("".join([HEADER, *rows]).encode())

    paths = [path for path in listed() if path.startswith("/en/")]
    assert sorted(client.get(path).context["command"].name for path in paths) == sorted(names)

import os

import pytest

from control_plane.features.documents.files import DocumentFiles, Entry


def read(folder, files, prefix="kb"):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(DocumentFiles([folder], prefix))


@pytest.mark.parametrize("prefix", ["kb", "kb/", "kb/*"])
def test_a_file_is_named_by_its_path_below_the_folder(tmp_path, prefix):
    files = dict.fromkeys(["a.MD", "sub/cafe\u0301.txt", ".git/HEAD", ".a.md", "b.png"], "Text.")
    assert [e.source for e in read(tmp_path, files, prefix)] == ["kb/a.MD", "kb/sub/café.txt"]


def test_what_a_folder_holds_besides_is_named_and_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "a.pdf").touch()
    found = DocumentFiles([tmp_path], "kb")
    assert list(found) == []
    assert found.left_out == [str(tmp_path / name) for name in ("a.pdf", "loop", "pipe.txt")]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_it_makes_no_difference_which_editor_saved_it(tmp_path, end):
    line = '{"id": 1, "text": "a\u2028b"}'
    files = {"a.md": f"\ufeff# A{end}b", "b.jsonl": f"\ufeff{end}{line}{end}{end}"}
    assert [e.body["content"] for e in read(tmp_path, files)] == ["# A\nb", "a\u2028b"]


def test_a_line_may_spell_its_fields_as_exports_do(tmp_path):
    lines = """{"source": "kb/a", "content": "A", "tenant_id": "t", "roles": null}
    {"ID": 7, "Text": "B", "source": "wiki", "title": "T", "metadata": {"page": 1}}"""
    assert [(e.source, e.body) for e in read(tmp_path, {"a.jsonl": lines})] == [
        ("kb/a", {"content": "A", "tenantId": "t", "metadata": {}}),
        ("kb/7", {"content": "B", "metadata": {"page": 1, "source": "wiki", "title": "T"}}),
    ]


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.md", "é".encode("cp1252"), None, "not UTF-8"),
        ("a.md", "a".encode("utf-16-le"), None, "not UTF-8"),
        pytest.param("a.md", "é" * (2**19 + 1), None, "1,048,576 bytes", id="large"),
        ("a.jsonl", "{}\n{}".encode("utf-16"), None, "not UTF-8"),
        ("a.jsonl", b'{"id": 1, "text": "\xe9"}', 1, "not UTF-8"),
        ("a.jsonl", '\n{"id": 1,', 2, "one whole JSON object"),
        ("a.jsonl", '{"text": "A"}', 1, '"id"'),
        ("a.jsonl", '{"id": 1, "body": "A"}', 1, '"content"'),
        ("a.jsonl", '{"id": 1, "text": "A", "content": "B"}', 1, "two values"),
        ("a.jsonl", '{"id": 1, "text": "A", "score": NaN}', 1, "finite"),
    ],
)
def test_what_cannot_be_read_is_named_and_the_rest_go_on(tmp_path, name, content, line, cause):
    mistake, entry = read(tmp_path, {name: content, "z.md": "Text."})
    assert (mistake.file, mistake.line) == (str(tmp_path / name), line)
    assert cause in mistake.message
    assert isinstance(entry, Entry)

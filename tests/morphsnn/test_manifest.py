import pytest

from morphsnn.data.labels import class_names
from morphsnn.data.layout import find_samples
from snncore.errors import InputError

CLEAN = "file,subject\na/1.bin,007\na/2.bin,NA\nb/1.bin,zoé\n"


@pytest.fixture
def read(tmp_path, fill):
    fill(tmp_path, ["a/1.bin", "a/2.bin", "b/1.bin"])

    def samples(text, encoding="utf-8"):
        (tmp_path / "Manifest.CSV").write_bytes(text.encode(encoding))
        return find_samples(tmp_path)

    return samples


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("a/2.bin", "2.BIN"),
        CLEAN.replace("file,subject", "File Name,Subject ID"),
        CLEAN.replace("é", "e\u0301"),
        "Recordings, by subject\n\n" + CLEAN,
        'remark,subject,file\n"dim, late",007,./a/1.bin\n,NA,a/2.bin\n,Zoé,b/1.bin',
    ],
)
def test_files_as_people_save_them(read, text):
    assert [(each.label, each.subject) for each in read(text)] == [
        ("a", "007"),
        ("a", "na"),
        ("b", "zoé"),
    ]


def test_labels_and_parts_override_the_folders(read):
    samples = read("file,label,split\na/1.bin,x,Train\na/2.bin,y,val\nb/1.bin,x,TEST\n")
    assert [(each.label, each.part) for each in samples] == [
        ("x", "train"),
        ("y", "validation"),
        ("x", "test"),
    ]


def test_spaces_do_not_make_new_classes_and_case_is_pointed_out(read, capsys):
    samples = read("file,label\na/1.bin,air drums\na/2.bin,air\u00a0 drums\nb/1.bin,Air drums\n")
    assert class_names(samples) == ["Air drums", "air drums"]
    assert "taken as different classes" in capsys.readouterr().err


def test_a_flat_folder_with_a_manifest_under_any_name(tmp_path, fill):
    fill(tmp_path, ["1.bin", "2.bin"])
    (tmp_path / "index.csv").write_text(f"path,class\n{tmp_path / '1.bin'},cat\n2.bin,dog\n")
    assert [each.label for each in find_samples(tmp_path, tmp_path / "index.csv")] == ["cat", "dog"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no header"),
        (CLEAN.replace("subject", "who"), "has no header"),
        (CLEAN.replace("subject", "subject,user"), "two columns could be the subject"),
        (CLEAN.replace("a/1.bin", "1.bin"), "line 2: 1.bin could be a/1.bin, b/1.bin"),
        (CLEAN.replace("a/2.bin", "a/9.bin"), "line 3: a/9.bin is no recording"),
        (CLEAN.replace("NA", ""), "line 3: gives no subject"),
        (CLEAN.replace("NA", "Doe, J"), "line 3: has more cells"),
        (CLEAN.replace("a/2.bin,NA\n", ""), "has no row for a/2.bin"),
        (CLEAN + "a/1.bin,008\n", "line 5: contradicts"),
        (CLEAN.replace("subject", "split"), "line 2: split is '007'"),
    ],
)
def test_mistakes_name_the_line_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named(read, encoding):
    with pytest.raises(InputError, match="not UTF-8"):
        read(CLEAN, encoding)

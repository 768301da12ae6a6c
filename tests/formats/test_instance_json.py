import json
from fractions import Fraction

import pytest
from hypothesis import given

from mdlverify import InputError, load, save
from mdlverify.formats.files import write_atomically
from tests.commands import INSTANCES
from tests.naive import awkward_instances

GOOD = """{"points": ["a", "b"], "hypotheses": {"h1": [1, 1], "h2": [-1, 1]},
 "distributions": {"D1": {"mass": [0.1, "9/10"], "p_plus": [1, 0.7]}}}"""


def loaded(tmp_path, text):
    (tmp_path / "i.json").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load(tmp_path / "i.json")


def test_numbers_are_read_exactly(tmp_path):
    assert loaded(tmp_path, "\ufeff" + GOOD).nu == Fraction(27, 100)


@given(awkward_instances())
def test_saving_loses_nothing(tmp_path_factory, instance):
    path = tmp_path_factory.mktemp("saved") / "i.json"
    save(instance, path)
    again = load(path)
    assert json.loads(path.read_text())["format"] == 1
    assert (again.distributions, again.points) == (instance.distributions, instance.points)
    assert again.hypotheses.matrix.tolist() == instance.hypotheses.matrix.tolist()


@pytest.mark.parametrize("name", ["sampling-bias.json", "corruption/prop_C1_vanilla_loses_best.json"])
def test_names_features_and_schedules_survive(tmp_path, name):
    save(load(INSTANCES / name), tmp_path / "i.json")
    assert json.loads((tmp_path / "i.json").read_text()) == json.loads((INSTANCES / name).read_text())


def schedule(*stretches):
    entries = [{"from": first, "to": last, "p_plus": [0, 1]} for first, last in stretches]
    return GOOD[:-1] + f', "corruption": {json.dumps(entries)}}}'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GOOD.replace("0.1", "0.2"), "'D1': the masses sum to 11/10, not 1"),
        (GOOD.replace('0.1, "9/10"', "-0.1, 1.1"), r"mass\[0\] is -1/10"),
        (GOOD.replace("0.7", "1.5"), r"p_plus\[1\] is 3/2"),
        (GOOD.replace("0.7", "NaN"), r"p_plus\[1\]: 'NaN' is not a number"),
        (GOOD.replace("0.7", "null"), r"distributions.D1.p_plus\[1\]"),
        (GOOD.replace("0.7", "1e-999999999"), "limit of 1000 digits"),
        (GOOD.replace("0.7", "1" * 9000), "too many digits"),
        (GOOD.replace("[1, 0.7]", "[1]"), "p_plus has length 1"),
        (GOOD.replace("[-1, 1]", "[-1, 1, 1]"), "'h2' has length 3"),
        (GOOD.replace("[-1, 1]", "[0, 1]"), "'h2' says 0 at 'a'"),
        (GOOD.replace("[-1, 1]", "[0.3, 1]"), r"hypotheses.h2\[0\]"),
        (GOOD.replace('"h2"', '"h1"'), "'h1' is repeated"),
        (GOOD.replace('"b"', '"a"'), "'a' is repeated"),
        (GOOD.replace("p_plus", "pplus"), "p_plus is missing"),
        (GOOD.replace('"h1": [1, 1], "h2": [-1, 1]', ""), "hypotheses: there must be at least one"),
        (GOOD[:-1] + ', "corruptions": []}', "corruptions is not a known key"),
        (GOOD[:-1] + ', "format": 2}', "reads format 1, not 2"),
        (GOOD[:-1] + ', "features": [[1], [1, 2]]}', "equally many"),
        (GOOD[:-9], "line 2.*cut off"),
        ("[" * 200_000, "nested too deeply"),
        ("[]", "one JSON object"),
        (GOOD.encode("utf-16"), "not UTF-8"),
        (schedule((5, 4)), "runs backward"),
        (schedule((5, 9), (1, 5)), "overlaps"),
        (schedule((0, 4)), "counted from 1"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_input_names_the_place_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"i.json: .*{cause}"):
        loaded(tmp_path, text)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2 << 30)
    with pytest.raises(InputError, match="bytes is past the limit"):
        load(tmp_path / "huge.json")


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full_disk(path, data):
        path.write_text("part")
        raise OSError(28, "No space left on device")

    (tmp_path / "kept").write_text("old")
    monkeypatch.setattr("pathlib.Path.write_bytes", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(tmp_path / "kept", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept": "old"}

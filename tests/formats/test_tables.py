from fractions import Fraction

import pytest

from mdlverify import InputError, load

CLEAN = "group,label,a,b\nNA,1,1,0\nNA,0,1,0\nNA,1,1,0\nEU,0,0,1\nEU,1,1,1\n"
LOSSES = {"a": [0, Fraction(1, 3)], "b": [Fraction(1, 2), Fraction(2, 3)]}


def loaded(tmp_path, text, **columns):
    (tmp_path / "t.csv").write_bytes(text.encode())
    return load(tmp_path / "t.csv", **columns)


def losses(instance):
    return {name: instance.losses_of(row) for row, name in enumerate(instance.hypotheses.names)}


def each_line(change):
    return "".join(change(number, line) + "\n" for number, line in enumerate(CLEAN.splitlines()))


AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\nEU", "\n\n,,,\nEU") + "\n \n",
    "title": "Predictions, by model\n\n" + CLEAN,
    "title that names the column": "group, label, and two models\n" + CLEAN,
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "pandas index": each_line(lambda number, line: f"{number - 1 if number else ''},{line}"),
    "index read back": each_line(lambda number, line: f"{number - 1 if number else 'Unnamed: 0'},{line}"),
    "trailing separator": each_line(lambda number, line: line + ","),
    "quoted": each_line(lambda number, line: '"' + line.replace(",", '","') + '"'),
    "spaces": CLEAN.replace(",", " , "),
    "upper case": CLEAN.replace("group,label", "Group,LABEL"),
    "signs": CLEAN.replace("0", "-1").replace(",1", ",+1"),
    "floats": CLEAN.replace("0", "0.0").replace("1", "1.0"),
    "decimal commas": CLEAN.replace(",", ";").replace("0", "0,0").replace("1", "1,0"),
    "booleans": CLEAN.replace("0", "False").replace("1", "TRUE"),
}


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_every_form_gives_the_same_instance(tmp_path, form):
    instance = loaded(tmp_path, AS_PEOPLE_SAVE_IT[form])
    assert (instance.groups, losses(instance)) == (("EU", "NA"), LOSSES)


def test_equal_rows_merge_and_keep_their_label_probability(tmp_path):
    instance = loaded(tmp_path, CLEAN)
    assert instance.points == ("row1", "row4", "row5")
    assert instance.distributions[1].p_plus[0] == Fraction(2, 3)


def test_it_says_how_the_table_was_read(tmp_path):
    notes = " ".join(loaded(tmp_path, "title\n" + AS_PEOPLE_SAVE_IT["pandas index"].replace(",", ";")).notes)
    for fact in (
        "5 rows",
        "2 models",
        "semicolons",
        "line 2",
        "EU (2), NA (3)",
        "Ignored: column 1",
        "3 points",
    ):
        assert fact in notes


def test_other_columns_and_overlapping_groups(tmp_path):
    text = "sex,age,y,m\nf,old,1,1\nf,young,1,0\nm,young,0,0\n"
    instance = loaded(tmp_path, text, label="Y", groups=["sex", "age"])
    half = Fraction(1, 2)
    assert dict(zip(instance.groups, instance.losses_of(0), strict=True)) == {
        "sex=f": half,
        "sex=m": 0,
        "age=old": 0,
        "age=young": half,
    }


def test_without_a_group_column_there_is_one_group(tmp_path):
    assert losses(loaded(tmp_path, "label,m\n1,1\n0,1\n")) == {"m": [Fraction(1, 2)]}


def test_repeating_one_groups_rows_changes_nothing(tmp_path):
    assert losses(loaded(tmp_path, CLEAN + "EU,0,0,1\nEU,1,1,1\n" * 7)) == LOSSES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "EU,1,0.73,1\n", "line 7, column 'a': '0.73' is not a label"),
        (CLEAN + "EU,1,,1\n", "line 7, column 'a': the cell is empty"),
        (CLEAN + ",1,1,1\n", "line 7, column 'group': the cell is empty"),
        (CLEAN + "eu,1,1,1\n", "'EU' and 'eu' may be one group or two"),
        (CLEAN + "EU,1,1\n", "line 7 has 3 cells"),
        (CLEAN + "EU,1,1,1,1\n", "line 7 has 5 cells"),
        (CLEAN + "EU,1,-1,1\n", "'a' holds both 0 and -1"),
        (CLEAN.replace(",b", ",a"), "'a' is repeated"),
        (CLEAN.replace(",a,", ",,"), "column 3 has a value but no name"),
        (CLEAN.replace(",b", ",Label"), "2 columns are called 'label'"),
        (CLEAN.replace("label", "y"), "--label"),
        ("group,label\nNA,1\n", "no column of a model"),
        ("group,label,a\n", "no rows"),
        ("\n\n", "empty"),
    ],
)
def test_bad_tables_name_the_place_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        loaded(tmp_path, text)


def test_a_table_past_a_limit_is_refused_before_the_rest_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr("mdlverify.limits.POINTS", 2)
    with pytest.raises(InputError, match="3 points is past the limit of 2"):
        loaded(tmp_path, CLEAN + "EU,1,1,1\n" * 5000 + "never,reached\n")

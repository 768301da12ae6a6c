"""The whole audit, from the start of the command."""

from tests.commands import mdlverify_json


def test_whole_audit(benchmark, figure, tmp_path):
    result = benchmark.pedantic(mdlverify_json, ["audit"], {"cwd": tmp_path}, rounds=1)
    rows, seconds = len(result["statements"]), benchmark.stats["max"]
    met = rows >= 40 and seconds <= 120
    figure("audit of both papers", "40 rows within 120 s", f"{rows} rows in {seconds:.1f} s", met)

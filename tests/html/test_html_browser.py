"""The page as headless Chromium builds and paints it."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from matplotlib.image import imread

from mdlverify.report.campaign_page import report_html
from tests.html.pages import Page, awkward_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    "--window-size=1000,1400",
]
REFUTED_BANNER, PLUS, MINUS, MASS = (253, 238, 236), (207, 227, 247), (253, 227, 196), (201, 211, 222)

pytestmark = pytest.mark.skipif(
    not CHROMIUM and "CI" not in os.environ, reason="Chromium is not on PATH; with CI set, that is a failure"
)


@pytest.fixture
def browse(tmp_path):
    assert CHROMIUM, "the browser tests need chromium on PATH"
    path = tmp_path / "report.html"
    path.write_text(report_html(awkward_report()), encoding="utf-8")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    command = [CHROMIUM, *FLAGS, *["--no-sandbox"] * as_root, f"--user-data-dir={tmp_path / 'profile'}"]
    return lambda action: (
        subprocess.run(
            [*command, action, path.as_uri()], capture_output=True, encoding="utf-8", timeout=120, check=True
        ).stdout
    )


def test_the_browser_reads_names_as_text(browse):
    built = Page(browse("--dump-dom"))
    assert built.texts == Page(report_html(awkward_report())).texts
    assert built.texts[0] == "Refuted"
    assert not {"script", "img", "b"} & set(built.tags)


def test_the_browser_paints_the_verdict_above_the_picture(browse, tmp_path):
    browse(f"--screenshot={tmp_path / 'shot.png'}")
    pixels = np.rint(imread(tmp_path / "shot.png")[..., :3] * 255)
    banner, *picture = (
        np.nonzero((pixels == colour).all(axis=2))[0] for colour in (REFUTED_BANNER, PLUS, MINUS, MASS)
    )
    assert len(banner) > 30_000
    assert np.median(banner) < 150
    assert all(len(rows) > 300 and np.median(rows) > 300 for rows in picture)

"""Pages made from hostile names and values, as a real browser lays them out."""

import html
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from tables import mixed, quick

import tabwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
SCRIPT, IMAGE, DOLLARS, LONG = '"><script>a()</script>', "<img src=x onerror=a()>", r"$x^2$ $\frac", "W" * 300
WIDTHS = (1280, 360)

# A window cannot be as narrow as a phone, so each page stands in a frame of the width to be tried.
MEASURE = """<pre></pre><script>
onload = () => document.querySelector("pre").textContent = JSON.stringify(Array.from(frames, frame => {
  const page = frame.document, all = selector => [...page.querySelectorAll(selector)];
  return {
    sideways: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    spilling: all(".card, header").filter(box => box.scrollWidth > box.clientWidth + 1).length,
    injected: all("script, img, marquee").length,
    charts: all("svg").map(chart => chart.getBoundingClientRect().width),
    text: page.body.innerText,
    drawn: all("svg text").map(text => text.textContent),
  };
}));
</script>"""


def hostile(task):
    table = mixed(task)
    table["colour"] = table.colour.map({"red": DOLLARS, "green": "<script>", "blue": LONG, "grey": "{{7*7}}"})
    table["when"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(table.pop("income") // 100, "D")
    if task != "regression":
        table["y"] = table.y.map({"no": LONG, "yes": IMAGE, "low": LONG, "mid": DOLLARS, "top": IMAGE})
    return table.rename(columns={"age": IMAGE, "colour": SCRIPT, "town": LONG, "y": f"<marquee>{LONG}"})


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
@pytest.mark.usefixtures("inline")
def test_names_stay_text_and_nothing_spills_at_desktop_or_phone_width(tmp_path):
    pages = []
    for task in ("binary", "multiclass", "regression"):
        run = quick(hostile(task), f"<marquee>{LONG}", subgroups=[SCRIPT, LONG], intended_use=SCRIPT + LONG)
        pages.append(run.report.html)
    pages.append(tabwright.report_on(run.model, hostile("regression"), subgroups=[SCRIPT]).html)
    frames = [
        f'<iframe width="{width}" srcdoc="{html.escape(page)}"></iframe>'
        for page in pages
        for width in WIDTHS
    ]
    (tmp_path / "frames.html").write_text(
        '<meta charset="utf-8">' + MEASURE + "".join(frames), encoding="utf-8"
    )
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        CHROMIUM,
        *FLAGS.split(),
        *as_root,
        f"--user-data-dir={tmp_path}",
        (tmp_path / "frames.html").as_uri(),
    ]
    dump = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=180).stdout
    measured = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dump, re.DOTALL)[1]))
    assert len(measured) == len(frames)
    for page in measured:
        assert (page["sideways"], page["spilling"], page["injected"]) == (0, 0, 0)
        assert len(page["charts"]) >= 6 and min(page["charts"]) > 250
        assert all(name in page["text"] for name in (SCRIPT, IMAGE, DOLLARS, "{{7*7}}"))
        assert DOLLARS in page["drawn"]

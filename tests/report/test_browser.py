"""The pages in headless Chromium, at the widths of a desktop and a phone."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
WIDTHS = (1200, 360)
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
MEASURE = """<script>
onload = () => {
  const seen = [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => ({
    title: page.title,
    width: page.documentElement.scrollWidth,
    pictures: [...page.images].map(image => image.naturalWidth && image.width),
  }));
  document.body.textContent = JSON.stringify(seen);
};
</script>"""


def test_pages_fit_the_screen_show_their_plots_and_run_nothing(pages, tmp_path):
    browser = next(filter(None, map(shutil.which, BROWSERS)), None)
    if browser is None:
        pytest.skip("install Chromium to run this test")
    # Without its policy, which would hide a script that escaping had let through.
    bare = [re.sub(r"<meta http-equiv[^>]*>", "", page) for page in pages.values()]
    cases = [(WIDTHS[0], page) for page in bare] + [(WIDTHS[1], page) for page in pages.values()]
    frames = [f'<iframe width={w} srcdoc="{html.escape(page)}"></iframe>' for w, page in cases]
    host = tmp_path / "host.html"
    host.write_text(f"<meta charset=utf-8>{MEASURE}<body>{''.join(frames)}", encoding="utf-8")
    command = [browser, *FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}", host.as_uri()]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    dumped = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    measured = json.loads(re.search(r"<body>(.*)</body>", dumped, re.DOTALL)[1])
    for (width, page), seen in zip(cases, measured, strict=True):
        assert f"<title>{seen['title']}</title>" in page
        assert seen["width"] <= width, seen["title"]
        assert len(seen["pictures"]) == page.count("<figure>") > 0
        assert min(seen["pictures"]) >= 300, seen["title"]

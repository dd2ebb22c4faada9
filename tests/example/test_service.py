"""The commands of docs/service.md, run by a shell as they are printed."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

GUIDE = Path(__file__).resolve().parents[2] / "docs" / "service.md"


def transcript():
    """The commands, whose later lines are indented, and all that they should print."""
    commands, output = [], []
    for block in re.findall(r"```console\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL):
        for line in block.splitlines():
            (commands if line.startswith(("$ ", " ")) else output).append(line.removeprefix("$ "))
    return "\n".join(commands), output


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed.")
def test_the_guide_prints_what_curl_does(server, settings, tmp_path):
    settings.XMLSITEMAP = {**settings.XMLSITEMAP, "SITES": ["http://localhost:8000"]}
    # Whatever address a command names, it reaches only the test's server.
    (tmp_path / ".curlrc").write_text(f'connect-to = "::{urlsplit(server.url).netloc}"\n')
    script, expected = transcript()
    assert "curl" in script
    ran = subprocess.run(
        ["sh", "-e"],
        input=script,
        env={"PATH": os.environ["PATH"], "CURL_HOME": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
        timeout=60,
        check=False,
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    assert ran.stdout.splitlines() == expected

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_of_a_page_run_as_they_are_written(page, tmp_path):
    """Its commands that start with tanml come first, and then its Python as one program."""
    text = (ROOT / page).read_text()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    commands = re.findall(r"^tanml data .*", text, re.MULTILINE)
    program = "\n".join(re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert commands and program
    subprocess.run(
        ["bash", "-ec", "\n".join(commands)], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)

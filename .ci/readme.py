"""Run the README's code as it is written, in a folder that holds only the examples and the scripts."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
# .ci/wheel and .ci/run cover the installing lines. A push needs an account, so the tests run it on a stand-in hub.
ELSEWHERE = re.compile(r"^(pip install|biomedqa push) .*", re.MULTILINE)
RUNNERS = {"sh": ["bash", "-exc"], "python": [sys.executable, "-c"]}

with tempfile.TemporaryDirectory() as folder:
    for name in ("examples", "scripts"):
        shutil.copytree(ROOT / name, Path(folder, name))
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL):
        subprocess.run([*RUNNERS[language], ELSEWHERE.sub("", code)], cwd=folder, check=True, stdout=subprocess.DEVNULL)

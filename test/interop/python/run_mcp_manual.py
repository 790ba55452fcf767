"""Runs the Python example of docs/mcp.md, given a URL and a key."""

import contextlib
import io
import json
import os
import pathlib
import sys

os.environ["BERTH_MCP_URL"], os.environ["BERTH_KEY"] = sys.argv[1:]
page = (pathlib.Path(__file__).parents[3] / "docs/mcp.md").read_text(encoding="utf-8")

with contextlib.redirect_stdout(io.StringIO()) as printed:
    exec(page.split("```python\n")[1].split("```")[0])
print("RESULT", json.dumps(printed.getvalue()))

"""Redraw the pictures of docs/reading.md by running the page's own code."""

import contextlib
import re
import tempfile
from pathlib import Path

import matplotlib
from PIL import Image

images = Path(__file__).resolve().parent
page = (images.parent / "reading.md").read_text(encoding="utf-8")
matplotlib.use("agg")
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    for picture in Path().glob("*.png"):  # a palette makes the files a third of the size
        with Image.open(picture) as image:
            image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(
                images / picture.name, optimize=True
            )

"""Builds the egg that `scrapyd-deploy` uploads. Wheels are built from pyproject.toml, without this file."""

import shutil
import tomllib
from pathlib import Path

from setuptools import Distribution, find_packages, setup
from setuptools.command.build_py import build_py

PROJECT = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]

# A copy of the package on the server comes before the egg's, and its bundled rules must not.
SETTINGS = """\
from pathlib import Path

from wiccap_scrapy.settings import *

WDM_RULES_DIRS = [str(Path(__file__).with_name("rules"))]
"""


class Egg(Distribution):
    def parse_config_files(self, *args, **kwargs):
        """pyproject.toml would replace the entry point that Scrapyd needs."""


class BuildWithRules(build_py):
    def run(self):
        root = Path(self.build_lib)
        shutil.rmtree(root, ignore_errors=True)
        super().run()
        for folder in ("rules", "examples"):
            shutil.copytree(folder, root / folder)
        (root / "wiccap_egg_settings.py").write_text(SETTINGS)
        # Scrapyd renames the egg, after which importlib.metadata can't find the version in EGG-INFO.
        metadata = root / f"wiccap_scrapy-{PROJECT['version']}.dist-info" / "METADATA"
        metadata.parent.mkdir()
        metadata.write_text(f"Metadata-Version: 2.1\nName: {PROJECT['name']}\nVersion: {PROJECT['version']}\n")


setup(
    name="wiccap-project",
    version=PROJECT["version"],
    packages=find_packages(include=["wiccap_scrapy*"], exclude=["wiccap_scrapy.wizard"]),
    package_data={"": ["*.xsd", "*.toml", "weights/*.json"]},
    entry_points={"scrapy": ["settings = wiccap_egg_settings"]},
    distclass=Egg,
    cmdclass={"build_py": BuildWithRules},
)

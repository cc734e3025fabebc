"""A project's root, its environment files, and the assets of its skills."""

import difflib
import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import webencodings
from dotenv.parser import parse_stream

from lbs.errors import FileError, LbsError
from lbs.files import read_text
from lbs.rules.loader import own_secrets
from lbs.secrets.redactor import Redactor
from lbs.workspace import langbot
from lbs.workspace.assets import AnyAsset, Case, Fixture, Suite, Trouble, load_asset, load_fixtures
from lbs.workspace.config import Config, load_config

_ROOT_FILES = (("lbs.toml",), langbot.ROOT_FILES, (".git", "README.md"))
_LOOSE_BINDING = re.compile(
    r"""(?m)^[ \t]*(?:export[ \t]+)?(\w+)(?:[ \t]*=|:[ \t])[ \t"']*([^\0\n]*?)[ \t"']*$"""
)
FIXTURE_MANIFEST = "fixtures/fixtures.json"


class Workspace:
    """A project's files. Each is read once, when it is first needed; `reloaded` sees later changes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._redactor = Redactor()
        # The logs that were located so far, as paths or descriptors. No output may replace one.
        self.logs: set[Path | int] = set()
        self.base = root / "skills" if (root / "skills").is_dir() else root

    @classmethod
    def open(cls, root: Path | None = None) -> "Workspace":
        if root is not None:
            if not root.is_dir():
                raise FileError(root, None, "is no folder. Give the workspace's root.")
            return cls(Path(os.path.abspath(root)))
        return cls.around(Path.cwd())

    @classmethod
    def around(cls, here: Path) -> "Workspace":
        for folder in (here, *here.parents):
            if any(all(os.path.exists(folder / name) for name in names) for names in _ROOT_FILES):
                return cls(folder)
        return cls(here)

    def reloaded(self) -> "Workspace":
        """The same workspace with its files read anew. The secrets and logs that were found so far stay known."""
        fresh = Workspace(self.root)
        fresh._redactor, fresh.logs = self._redactor, self.logs
        return fresh

    @cached_property
    def config(self) -> Config:
        return load_config(self.root)

    @property
    def rule_paths(self) -> list[Path]:
        """The rule files and folders that lbs.toml names."""
        return [self.root / name for name in self.config.rules]

    @cached_property
    def redactor(self) -> Redactor:
        self._redactor.add_environment(os.environ)
        for name in (".env", ".env.local"):
            self._redactor.add_environment(read_env(self.base / name, strict=False))
        self._redactor.add_rules(own_secrets(self.rule_paths))
        return self._redactor

    def safe_message(self, message: str) -> str:
        """Redacts an error message, which may be about the very files that the redactor needs."""
        with suppress(LbsError, OSError):
            return self.redactor.text(message)
        return self._redactor.text(message)

    @cached_property
    def file_env(self) -> Mapping[str, str]:
        shared, own = (read_env(self.base / name, strict=self.owns_env) for name in (".env", ".env.local"))
        return shared | own

    @property
    def owns_env(self) -> bool:
        """Whether the `.env` files are written for lbs. One in the root is usually the application's."""
        return self.base != self.root

    @cached_property
    def env(self) -> Mapping[str, str]:
        return {**self.file_env, **os.environ}

    @cached_property
    def skill_folders(self) -> list[Path]:
        folders = sorted(folder for folder in self.base.iterdir() if not folder.name.startswith("."))
        return [folder for folder in folders if os.path.isfile(folder / "SKILL.md")]

    @cached_property
    def troubleshooting(self) -> list[Trouble]:
        return self.all(Trouble)

    @cached_property
    def fixtures(self) -> list[tuple[Path, Fixture]]:
        """Each fixture with its skill's folder."""
        return [
            (folder, each)
            for folder in self.skill_folders
            for each in load_fixtures(folder / FIXTURE_MANIFEST)
        ]

    def skill_folder(self, name: str) -> Path:
        names = [folder.name for folder in self.skill_folders]
        if name not in names:
            raise LbsError(f"There is no skill {name!r} in {self.base}. {_suggestion(name, names)}")
        return self.base / name

    def folders(self, skill: str | None = None) -> list[Path]:
        return [self.skill_folder(skill)] if skill else self.skill_folders

    def files(self, kind: type[AnyAsset], skill: str | None = None) -> list[Path]:
        found = (path for folder in self.folders(skill) for path in sorted((folder / kind.folder).glob("*")))
        return [path for path in found if path.suffix in (".yaml", ".yml") and not path.name.startswith(".")]

    def all(self, kind: type[AnyAsset], skill: str | None = None) -> list[AnyAsset]:
        assets = (load_asset(kind, path) for path in self.files(kind, skill))
        return sorted(assets, key=lambda asset: (asset.skill, asset.id))

    def find(self, kind: type[AnyAsset], id: str, skill: str | None = None) -> AnyAsset:
        """Finds an asset by its id. A broken file is an error only if it is named after that id."""
        files = self.files(kind, skill)
        known = [load_asset(kind, path) for path in files if path.stem == id]
        if not any(asset.id == id for asset in known):
            known = []
            for path in files:
                with suppress(FileError):
                    known.append(load_asset(kind, path))
        found = [asset for asset in known if asset.id == id]
        if len(found) > 1:
            places = " and ".join(str(asset.path) for asset in found)
            raise LbsError(f"The {kind.noun} {id!r} is in {places}. Name the skill before the id.")
        if not found:
            hint = _suggestion(id, [asset.id for asset in known])
            if len(known) < len(files):
                hint += " Some files could not be read: run `lbs validate`."
            raise LbsError(f"There is no {kind.noun} {id!r} in {self.base}. {hint}")
        return found[0]

    def case(self, id: str, skill: str | None = None) -> Case:
        return _without_unknown_keys(self.find(Case, id, skill))

    def suite(self, id: str, skill: str | None = None) -> Suite:
        return _without_unknown_keys(self.find(Suite, id, skill))


def _without_unknown_keys(asset: AnyAsset) -> AnyAsset:
    """Refuses a case or suite with an unknown key, because a misspelt key would switch a check off."""
    for line, problem in asset.unknown_keys():
        raise FileError(asset.path, line, problem)
    return asset


def read_env(path: Path, *, strict: bool = True) -> dict[str, str]:
    """Reads a `.env` file, if there is one. A folder of that name is usually a virtual environment."""
    if not path.is_file():
        return {}
    content = read_text(path) if strict else webencodings.decode(path.read_bytes(), "utf-8")[0]
    values: dict[str, str] = {}
    for binding in parse_stream(io.StringIO(content, newline=None)):
        text = binding.original.string
        if binding.error or "\0" in text:
            if strict:
                line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
                raise FileError(path, line, "is no `KEY=value` line. Check its name and its quotes.")
            # A value with an open quote, or after a colon, may still be a secret that must be redacted.
            values.update(_LOOSE_BINDING.findall(text))
        elif binding.key:
            values[binding.key] = binding.value or ""
    return values


def _suggestion(wanted: str, known: list[str]) -> str:
    if not known:
        return "It has none at all: give --root, or run `lbs init`."
    near = difflib.get_close_matches(wanted, known) or [name for name in known if wanted in name][:3]
    return (
        f"Did you mean {', '.join(near)}?"
        if near
        else f"It has {', '.join(sorted(known)[:5])}{', ...' * (len(known) > 5)}."
    )

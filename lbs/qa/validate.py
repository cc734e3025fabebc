"""`lbs validate`: every problem of a workspace, each with its file and line."""

import graphlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from lbs.errors import FileError
from lbs.files import read_text
from lbs.qa.automation import setup_step
from lbs.qa.fields import ID, ID_RULE, field_faults, field_warnings, items
from lbs.rules.loader import load_rules
from lbs.workspace import langbot
from lbs.workspace.assets import AnyAsset, Asset, Case, Suite, Trouble, load_asset, load_fixtures, load_skill
from lbs.workspace.project import FIXTURE_MANIFEST, Workspace, read_env

_SEQUENCE = "sequence rule"


class Validation:
    """Checks a workspace when it is created, and holds the errors and warnings."""

    def __init__(self, workspace: Workspace) -> None:
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self._workspace = workspace
        # The ids that may be referred to, by the noun for their kind.
        self._ids: dict[str, set[str]] = {"skill": {folder.name for folder in workspace.skill_folders}}
        self._check_layout()
        cases, suites, entries = self._load(Case), self._load(Suite), self._load(Trouble)
        rules = load_rules()
        # A broken lbs.toml is already among the errors.
        with suppress(FileError):
            own = workspace.rule_paths
            with self._collecting():
                rules = load_rules(configured=own)
        self._ids[Trouble.noun] |= {entry.id for entry in rules.troubleshooting}
        self._ids[_SEQUENCE] = {rule.id for rule in rules.sequences}
        for folder in workspace.skill_folders:
            with self._collecting():
                self._check_skill(folder)
        self._check_fixtures()
        for case in cases:
            self._check_case(case)
        self._check_cycles(cases)
        # A broken lbs.toml is already among the errors.
        with suppress(FileError):
            for id in sorted(workspace.config.covers.keys() - self._ids[Case.noun]):
                problem = f"there is no case {id!r}. Add it, or correct [covers]."
                self._error(workspace.root / "lbs.toml", None, problem)
        for suite in suites:
            self._check_references(suite, "cases", Case.noun)
        for entry in entries:
            self._check_references(entry, "related_cases", Case.noun)

    def _error(self, path: Path, line: int | None, problem: str) -> None:
        self.errors.append(str(FileError(path, line, problem)))

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        try:
            yield
        except FileError as error:
            self.errors.append(str(error))

    def _check_layout(self) -> None:
        root, base = self._workspace.root, self._workspace.base
        required = langbot.required_variables(root)
        with self._collecting():
            _ = self._workspace.config
        for name in (".env", ".env.example", ".env.local"):
            with self._collecting():
                declared = read_env(base / name, strict=self._workspace.owns_env)
                if name != ".env.local" and (absent := [key for key in required if key not in declared]):
                    self._error(
                        base / name, None, f"must declare {', '.join(absent)}. A blank value will do."
                    )
        for path in (root / name for name in langbot.SCHEMA_FILES):
            with self._collecting():
                try:
                    if required or path.exists():
                        msgspec.json.decode(read_text(path))
                except (msgspec.DecodeError, RecursionError) as error:
                    self._error(path, None, f"is no JSON: {error}.")
        for folder in sorted({path.parents[1] for path in base.glob("[!.]*/cases/*.y*ml")}):
            if folder not in self._workspace.skill_folders:
                self.warnings.append(f"{folder}: has no SKILL.md, so its cases are not read. Add one.")

    def _load(self, kind: type[AnyAsset]) -> list[AnyAsset]:
        assets: dict[str, AnyAsset] = {}
        ids = self._ids[kind.noun] = set()
        for path in self._workspace.files(kind):
            try:
                asset = load_asset(kind, path)
            except FileError as error:
                self.errors.append(str(error))
                ids.add(path.stem)
                continue
            for line, problem in sorted(field_faults(asset)):
                self._error(path, line, problem)
            self.warnings += [f"{path}:{line}: {problem}" for line, problem in field_warnings(asset)]
            if (first := assets.setdefault(asset.id, asset)) is not asset:
                self._error(
                    path, asset.line_of("id"), f"the id {asset.id} is also in {first.path}. Rename one."
                )
        ids.update(assets)
        return list(assets.values())

    def _check_references(self, asset: Asset, key: str, noun: str) -> None:
        for line, id in items(asset, key):
            if id not in self._ids[noun]:
                self._error(asset.path, line, f"there is no {noun} {id!r}. Add it, or correct `{key}`.")

    def _check_file(self, case: Case, line: int, name: object) -> None:
        if not (self._workspace.root / str(name)).is_file():
            self._error(
                case.path, line, f"the file {name} is absent. Its path starts at the workspace's root."
            )

    def _check_case(self, case: Case) -> None:
        self._check_references(case, "skills", "skill")
        self._check_references(case, "troubleshooting", Trouble.noun)
        self._check_references(case, "sequences", _SEQUENCE)
        for index, criterion in enumerate(case.criteria):
            if criterion.holds and criterion.holds not in self._ids[_SEQUENCE]:
                problem = f"there is no {_SEQUENCE} {criterion.holds!r}. Add it, or correct `holds`."
                self._error(case.path, case.line_of("criteria", index), problem)
        for key in ("automation", langbot.IMAGE_FIELD):
            for line, name in items(case, key):
                self._check_file(case, line, name)
        for index, (line, _) in enumerate(items(case, "setup_automation")):
            with self._collecting():
                step = setup_step(case, index)
                if step.kind != "case":
                    self._check_file(case, line, step.target)
                elif step.target not in self._ids[Case.noun]:
                    self._error(
                        case.path, line, f"there is no case {step.target!r}. Add it, or correct the entry."
                    )

    def _check_cycles(self, cases: list[Case]) -> None:
        needs = {
            case.id: [entry[5:].strip() for entry in case.setup_automation if entry.startswith("case:")]
            for case in cases
        }
        try:
            graphlib.TopologicalSorter(needs).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            case = next(case for case in cases if case.id == cycle[0])
            problem = f"set-up cases form a cycle: {' -> '.join(cycle)}. Remove one entry."
            self._error(case.path, case.line_of("setup_automation"), problem)

    def _check_skill(self, folder: Path) -> None:
        path, skill = folder / "SKILL.md", load_skill(folder)
        if skill.name != folder.name:
            self._error(path, 2, f"its front matter must have `name: {folder.name}`, as its folder is named.")
        if not skill.description:
            self._error(path, 2, "its front matter needs a `description`.")
        for number, line in enumerate(read_text(path).split("\n"), 1):
            for name in re.findall(r"[(`](references/[^\s`()*<]+\.md)[)`#]", line):
                if not (folder / name).exists():
                    self._error(path, number, f"{name} is absent. Add it, or correct the link.")
        if (guide := folder / "references/troubleshooting.md").exists():
            text = read_text(guide)
            if re.search(r"^## ", text, re.MULTILINE) and "### Symptom" not in text:
                self._error(guide, None, "its entries need a `### Symptom` heading.")

    def _check_fixtures(self) -> None:
        seen = set()
        for folder in self._workspace.skill_folders:
            manifest = folder / FIXTURE_MANIFEST
            with self._collecting():
                for fixture in load_fixtures(manifest):
                    unknown = [id for id in fixture.related_cases if id not in self._ids[Case.noun]]
                    problems = {
                        f"its id must be {ID_RULE}.": not re.fullmatch(ID, fixture.id),
                        "its id is used twice. Rename one.": fixture.id in seen,
                        "it needs a title and a path.": not (fixture.title and fixture.path),
                        f"{fixture.path} is absent from the skill's folder.": not (
                            folder / fixture.path
                        ).exists(),
                        f"there is no case {', '.join(unknown)}.": unknown,
                    }
                    seen.add(fixture.id)
                    for problem in (problem for problem, holds in problems.items() if holds):
                        line = read_text(manifest).partition(f'"{fixture.id}"')[0].count("\n") + 1
                        self._error(manifest, line, f"fixture {fixture.id}: {problem}")

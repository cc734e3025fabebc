"""Finding the root, and reading assets as people save them."""

from pathlib import Path

import pytest
from support.workspaces import SKILL, add_case, write

from lbs.errors import FileError, LbsError
from lbs.workspace.project import Workspace


def test_root_is_found_upward_and_is_otherwise_here(tmp_path, monkeypatch):
    assert Workspace.open().troubleshooting == []
    add_case()
    monkeypatch.chdir(SKILL / "cases")
    assert Workspace.open().root == tmp_path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_read_the_same_however_they_were_saved(encoding, newline):
    case = add_case()
    texts = {
        case: "\nid:   order # the id\ntags: [a, 'b']\nci_eligible: true\ntitle: true\nsetup:\nsteps:\n- 点单\n",
        Path("skills/.env"): '\n# note\nexport A = "x y"\nB=$A\n',
    }
    for path, text in texts.items():
        path.write_text(text, encoding, newline=newline)
    workspace = Workspace.open()
    found = workspace.case("order").pick("tags", "ci_eligible", "title", "setup", "steps")
    assert list(found.values()) == [["a", "b"], True, "true", [], ["点单"]]
    assert workspace.file_env == {"A": "x y", "B": "$A"}


def test_the_process_overrides_local_which_overrides_env(monkeypatch):
    write("skills/.env", "A=1\nB=1\nC=1\n")
    write("skills/.env.local", "B=2\nC=2\n")
    monkeypatch.setenv("C", "3")
    assert [Workspace.open().env[key] for key in "ABC"] == ["1", "2", "3"]


def test_a_broken_env_line_is_named_without_its_value():
    write("skills/.env", 'A=1\n\nPASSWORD="hunter2hunter2\n')
    with pytest.raises(FileError, match=r"\.env:3: ") as caught:
        _ = Workspace.open().env
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id: order\ntitle: "open\nmode: probe\n', ":2: is not valid YAML"),
        ("id: order\nchecks:\n  - fine\n  - UI: a reply\n", ":4: `checks` must be a list"),
        ("id: order\nfailure_patterns: boom\n", ":2: `failure_patterns` must be a list"),
        ("id: order\nexpected_failures:\n  - ''\n", ":3: `expected_failures` has a blank item"),
        ("failure_patterns: [a]\nfailure_patterns: [b]\n", ":2: `failure_patterns` is also set on line 1"),
        ("id: order\nx: " + "[" * 50 + "]" * 50, ":2: is nested over"),
        ("", ":1: holds no"),
    ],
    ids=range(7),
)
def test_a_broken_case_names_its_line_and_spares_the_others(text, message):
    add_case().write_text(text)
    add_case("refund")
    assert Workspace.open().case("refund").id == "refund"
    with pytest.raises(FileError, match=f"order.yaml{message}"):
        Workspace.open().case("order")


def test_an_unknown_id_suggests_and_an_ambiguous_one_asks_for_the_skill():
    path = add_case("order-tea")
    with pytest.raises(LbsError, match="Did you mean order-tea"):
        Workspace.open().case("ordr-tea")
    write("skills/cafe/SKILL.md", "")
    write("skills/cafe/cases/order-tea.yml", path.read_text())
    with pytest.raises(LbsError, match="Name the skill"):
        Workspace.open().case("order-tea")
    assert Workspace.open().case("order-tea", "cafe").skill == "cafe"


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('tz = "Mars"', "zone is unknown"),
        ('encoding = "x"', "encoding is unknown"),
        ('app_paths = [" "]', "not empty"),
    ],
)
def test_validate_names_the_line_of_a_setting_that_no_scan_could_use(lbs, setting, cause):
    write("lbs.toml", f"format_version = 1\n{setting}\n")
    done = lbs("validate")
    assert (done.returncode, "lbs.toml:2: " in done.stderr, cause in done.stderr) == (1, True, True)

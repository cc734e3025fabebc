"""`test report --batch`."""

import shutil

from support.workspaces import TRACEBACK, write

from lbs import History


def test_runs_in_folders_of_one_name_are_all_kept_and_each_once(lbs):
    def saved():
        lbs("test", "report", "--batch", "ev", "--save")
        return sorted(History().runs.collect()["verdict"])

    write("ev/a/logs/app.log", f"2026-03-01 10:00:00,000 ERROR shop: {TRACEBACK}\n")
    write("ev/b/logs/app.log", "2026-03-01 10:00:00,000 INFO shop: ok\n")
    write("ev/c/logs/app.log", "INFO:shop:no stamp\n")
    assert saved() == saved() == ["fail", "pass", "pass"]
    write("ev/a/logs/app.log", "2026-03-02 10:00:00,000 INFO shop: the folder is used again\n")
    shutil.move("ev/b", "ev/moved")
    assert saved() == ["fail", "pass", "pass", "pass"]

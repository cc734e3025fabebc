"""The head of a run's page. Clean logs behind a command that failed must not read as a pass."""

from msgspec import structs

from lbs.report.document import Banner, Page, label


def banner_of(page: Page) -> Banner:
    return next(each for each in page.blocks if isinstance(each, Banner))


def with_command_failure(page: Page, failure: str | None) -> Page:
    if not failure:
        return page
    old = banner_of(page)
    reasons = [each for each in old.reasons if each != failure]
    if old.status == "fail":
        new = structs.replace(old, reasons=[failure, *reasons])
    else:
        why = f"{failure} The status of the logs alone is {old.status}."
        new = structs.replace(old, status="fail", subject="the command", reasons=[why, *reasons])
    blocks = [new if each is old else each for each in page.blocks]
    return structs.replace(page, title=f"{label(new.status)}: {new.subject}", blocks=blocks)

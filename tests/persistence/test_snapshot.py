"""No stored name or type changes unseen, or without a migration."""

import io
import pkgutil
import zipfile
from dataclasses import MISSING, fields
from importlib import import_module
from pathlib import Path

import pytest

import nanlearn
from nanlearn import registry
from nanlearn.base.provenance import Provenance
from nanlearn.files.request import Reading
from nanlearn.table.part import Part
from tests.persistence.snapshot import SNAPSHOT, as_text, inventory, save_todays_models

RECORDS = {"manifest provenance": Provenance, "manifest reading": Reading}


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return inventory(save_todays_models(tmp_path_factory.mktemp("models")))


def archived_files():
    for path in Path(__file__).with_name("stored").glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if name.endswith(".nanlearn"):
                    yield io.BytesIO(archive.read(name))


def defaulted(section):
    record = RECORDS.get(section)
    return {
        field.name
        for field in (fields(record) if record else ())
        if field.default is not MISSING or field.default_factory is not MISSING
    }


def gaps(migrated, today):
    """What migrations have yet to do. A name may gain types, and be None in an old file."""
    for section, old in migrated.items():
        new = today.get(section, {})
        for name in new.keys() - old.keys() - defaulted(section):
            yield f"{section}: old files lack {name}"
        for name in old.keys() - new.keys():
            yield f"{section}: only old files have {name}"
        if section.endswith("parameters"):
            continue  # Their types are the user's choice, within the rules that `load` applies.
        for name in old.keys() & new.keys():
            for kind in old[name] - new[name] - {"None"}:
                yield f"{section}: only in old files is {name} a {kind}"


def test_the_snapshot_is_what_is_saved_today(today):
    assert as_text(today) == SNAPSHOT.read_text(), "Run python -m tests.persistence.snapshot"


def test_migrated_files_have_todays_names_and_types(today):
    missing = sorted(gaps(inventory(archived_files()), today))
    assert not missing, "\n".join(["Add steps to persistence/migrations.py:", *missing])


def test_the_snapshot_covers_every_estimator_and_part(today):
    for module in pkgutil.walk_packages(nanlearn.__path__, "nanlearn."):
        if module.name != "nanlearn.__main__":
            import_module(module.name)
    entries = (*registry.ENTRIES, registry.PIPELINE)
    first_names = {entry.class_name: f"{entry.family}/{entry.name}" for entry in reversed(entries)}
    wanted = {f"{name} attributes" for name in first_names.values()}
    ours = [name for name, part in Part.by_name.items() if part.__module__.startswith("nanlearn.")]
    assert not (wanted | {f"<{name}> fields" for name in ours}) - today.keys()

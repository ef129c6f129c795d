import numpy as np
import pandas as pd
import pytest

from nanlearn import InputError, Structure
from nanlearn.structure.intake import take_in
from tests.structure.studies import visits

FRAME, PATIENT, _ = visits()
DAYS = 19_000 + np.arange(240) // 2 * 3 + np.arange(240) % 2
DATES = pd.to_datetime(DAYS, unit="D")


@pytest.mark.parametrize("dates", [DATES, DATES.strftime("%Y-%m-%d")])
def test_a_calendar_date_is_the_time_and_a_birth_date_never_is(dates):
    intake = take_in(FRAME.assign(date_of_birth=dates, seen=dates))
    assert (intake.structure.time, intake.structure.calendar) == ("seen", True)
    assert intake.table.rows.times.tolist() == DAYS.tolist()
    assert take_in(FRAME.assign(DOB=dates)).structure.time is None


def test_two_dates_are_no_plain_time():
    assert take_in(FRAME.assign(a=DATES, b=DATES)).structure.time is None
    assert take_in(FRAME.assign(a=DATES, visit_date=DATES)).structure.time == "visit_date"


def test_a_visit_number_is_a_time_only_within_subjects():
    frame = FRAME.assign(visit=[f"V{k % 4 * 5}" for k in range(240)])
    assert take_in(frame).structure.time is None
    intake = take_in(frame.assign(patient_id=PATIENT))
    assert (intake.structure.time, intake.structure.calendar) == ("visit", False)
    assert intake.table.take([3, 1]).rows.times.tolist() == [15, 5]


def test_a_declared_time_stands():
    frame = FRAME.assign(seen=DATES)
    assert take_in(frame, structure=Structure(time="pulse")).structure.time == "pulse"
    assert take_in(frame, structure=Structure(timeless=True)).table.rows.times is None
    with pytest.raises(InputError, match="no known order"):
        take_in(frame, structure=Structure(time="sex"))

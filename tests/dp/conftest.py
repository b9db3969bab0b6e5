import pytest

import privnb


@pytest.fixture(autouse=True)
def _no_reminder_left_by_another_test():
    privnb.dp.running_total._noisy_calls = 0

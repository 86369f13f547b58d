import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from infrastructure.normalization import Normalizer, RunningMoments


@given(st.lists(st.lists(st.floats(-100, 100), min_size=1, max_size=5), min_size=1, max_size=5))
def test_merged_moments_equal_those_of_all_the_rows(batches):
    moments = RunningMoments(())
    for batch in batches:
        moments.update(np.array(batch))
    rows = np.concatenate(batches)
    np.testing.assert_allclose([moments.mean, moments.variance], [rows.mean(), rows.var()], atol=1e-8)


def test_the_discounted_sum_runs_over_time_and_restarts_with_the_episode():
    normalizer = Normalizer((1,), obs=False, rewards=True, gamma=0.5)
    for ended in (False, False, True, False):
        normalizer.update(np.zeros((2, 1)), np.array([1.0, 0.0]), ended=np.array([ended, False]))
    assert np.isclose(normalizer.moments["returns"].variance, np.var([1, 1.5, 1.75, 1, 0, 0, 0, 0]))


def test_a_constant_observation_stays_finite_and_an_outlier_is_clipped():
    normalizer = Normalizer((2,), obs=True, rewards=False, gamma=0.5)
    normalizer.start(np.array([[3.0, 0.0], [3.0, 2.0]]))
    np.testing.assert_allclose(normalizer.obs(np.array([[3.0, 2.0], [3.0, 1e9]])), [[0, 1], [0, 10]])

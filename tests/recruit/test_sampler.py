import numpy as np
import pandas as pd
from imblearn.pipeline import make_pipeline
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from qrsapp import RecruitSampler, recruit


def test_resamples_only_while_fitting_and_takes_part_in_a_grid_search(blobs):
    X, y = blobs(1200)
    pipeline = make_pipeline(StandardScaler(), RecruitSampler(method="coverage"), SVC())
    search = GridSearchCV(pipeline, {"recruitsampler__count": [15, 60]}, cv=2, error_score="raise").fit(X, y)
    assert search.best_estimator_[-1].shape_fit_[0] == 60
    assert search.score(*blobs(1000, seed=1)) > 0.9


def test_keeps_frames_and_takes_minus_one_for_a_class(blobs):
    X, y = blobs(300)
    signs = np.where(y == 0, -1, 1)
    frame, classes = RecruitSampler(12).fit_resample(pd.DataFrame(X), pd.Series(signs))
    assert set(classes) == {-1, 1}
    assert frame.index.tolist() == classes.index.tolist() == recruit(X, 12, labels=signs + 1).tolist()

"""Default models on tables, against default CatBoost: python benchmarks/tables.py FOLDER_OF_TABLES [--help]

The error is the RMSE or, for labels, the log loss, over 5-fold cross-validation. Both get the same folds, and the
columns that Amoeba keeps. CatBoost is told which are categories or text. Times are for fitting one fold.
"""

import time
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from sklearn.model_selection import KFold

from amoeba_xl.core.training.settings import Settings
from amoeba_xl.core.training.train import train
from amoeba_xl.data.datasets.schemas import schema_of
from amoeba_xl.data.tables.to_dataset import Choices, table_dataset
from amoeba_xl.files.table_files import read_table

TABLES = {  # the target, and the columns to leave out
    "Hitters.csv": ("Salary",),
    "penguins_raw.csv": ("Sex",),
    "penguins.csv": ("body_mass_g",),
    "auto-mpg.csv": ("mpg",),
    "ENB2012_data.xlsx": ("Y1", "Y2"),
    "College.csv": ("Apps",),
    "titanic.csv": ("Survived",),
    "Sacramento.csv": ("price",),
    "credit.csv": ("default",),
    "Concrete_Data.csv": (None,),
    "insurance.csv": ("charges",),
    "winequality-red.csv": ("quality",),
    "Life_Expectancy_Data.csv": ("Life expectancy",),
    "taxis.csv": ("fare", "tip", "tolls", "total"),
    "Churn_Modelling.csv": ("Exited",),
    "mammography.csv": (None,),
    "letterdata.csv": ("letter",),
    "california_housing.csv": ("median_house_value",),
    "adult-train.csv": (None,),
    "diamonds.csv": ("price",),
    "sms_spam.csv": ("type",),
}


def read(folder, name):
    target, *left_out = TABLES[name]
    return table_dataset(
        read_table(folder / name), target=target, choices=Choices(dict.fromkeys(left_out, "leave out"))
    )


def fit_amoeba(data, rows):
    return train(data.x[rows], data.y[rows], Settings(test_split=0), schema_of(data), grouping=data.grouping)


def fit_catboost(data, rows, classifies):
    from catboost import CatBoostClassifier, CatBoostRegressor

    categories = [i for i, kind in enumerate(data.kinds) if kind in ("category", "group")]
    texts = [i for i, kind in enumerate(data.kinds) if kind == "text"]
    kind = CatBoostClassifier if classifies else CatBoostRegressor
    model = kind(cat_features=categories, text_features=texts, verbose=0, allow_writing_files=False)
    model.fit(data.x[rows], data.y[rows])
    return model.predict_proba if classifies else lambda x: model.predict(x)[:, None]


def error(output, y, classifies):
    if not classifies:
        return np.sqrt(np.mean((output[:, 0] - y) ** 2))
    return -np.log(output[np.arange(len(y)), np.unique(y, return_inverse=True)[1]].clip(1e-15)).mean()


def fit_of(model, x, y):
    """Return, for each row, whether its label is right, or whether its interval holds its number."""
    output = model.output(x)
    if model.schema.is_classifier:
        return model.answers(output) == y
    lower, upper = model.bounds(x, output)[:, 0].T
    return (lower <= y) & (y <= upper)


def compare(data, seed):
    """Return both errors and times, and Amoeba's parameters and claimed error; then its accuracy or coverage."""
    outputs, seconds, sizes, claims, hits, classifies = [], [], [], [], [], False
    folds = list(KFold(5, shuffle=True, random_state=seed).split(data.x))
    for rows, held in folds:
        began = time.perf_counter()
        run = fit_amoeba(data, rows)
        between, classifies = time.perf_counter(), run.model.schema.is_classifier
        peer = fit_catboost(data, rows, classifies)
        seconds.append((between - began, time.perf_counter() - between))
        outputs.append((run.model.output(data.x[held]), peer(data.x[held])))
        hits.extend(fit_of(run.model, data.x[held], data.y[held]))
        sizes.append(run.model.parameters)
        claims.append(run.headline[1].measures["cross_entropy" if classifies else "rmse"])
    y = data.y[np.concatenate([held for _, held in folds])]
    ours, theirs = map(np.concatenate, zip(*outputs, strict=True))
    fifths = [part.mean() for part in np.array_split(np.array(hits)[np.argsort(ours[:, 0])], 5)]
    fit = f"{np.mean(hits):.1%} right" if classifies else f"fifths cover {min(fifths):.0%} to {max(fifths):.0%}"
    errors = error(ours, y, classifies), error(theirs, y, classifies)
    return (*errors, *np.mean(seconds, axis=0), np.median(sizes), np.mean(claims)), fit


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="of the folds; the defaults were chosen with 1")
    args = parser.parse_args()
    print(f"{'':26}{'Amoeba':>10}{'CatBoost':>10}{'Ratio':>7}{'Seconds':>16}{'Parameters':>12}{'Claimed':>10}")
    results = []
    for name in TABLES:
        figures, fit = compare(read(args.folder, name), args.seed)
        results.append(figures)
        ours, theirs, our_time, their_time, size, claim = figures
        errors, times = f"{ours:10.5g}{theirs:10.5g}{ours / theirs:7.3f}", f"{our_time:8.2f}{their_time:8.2f}"
        print(f"{name:26}{errors}{times}{size:12,.0f}{claim:10.5g}  {fit}", flush=True)
    ours, theirs, our_time, their_time, sizes, _ = np.array(results).T
    print(f"Error: geometric mean {np.exp(np.log(ours / theirs).mean()):.3f}, worst {(ours / theirs).max():.3f}")
    in_all, typical = our_time.sum() / their_time.sum(), np.exp(np.log(our_time / their_time).mean())
    print(f"Time: {in_all:.2f} in all, geometric mean {typical:.2f}. Median parameters: {np.median(sizes):,.0f}")

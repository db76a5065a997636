# SPDX-License-Identifier: GPL-2.0-or-later
"""A grid search on all CPUs, over a model that runs OpenMP threads of its own."""

import os

from sklearn import datasets, ensemble, model_selection

rows, labels = datasets.make_classification(3000, 30, random_state=1)
model = ensemble.HistGradientBoostingClassifier(max_iter=8 * int(os.environ["WORK"]))
grid = {"learning_rate": [0.05, 0.1], "max_leaf_nodes": [15, 31]}
search = model_selection.GridSearchCV(model, grid, cv=4, n_jobs=-1, refit=False).fit(rows, labels)
print(f"result score {search.best_score_:.3f}")

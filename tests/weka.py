"""Tables on which Weka's answers are known."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris

from nanlearn import read_table
from nanlearn.table.target import Target


def uci_iris():
    """The UCI copy of iris that Weka ships: scikit-learn's, but for two known rows."""
    iris = load_iris()
    iris.data[[34, 37]] = [4.9, 3.1, 1.5, 0.1]
    names = ["sepallength", "sepalwidth", "petallength", "petalwidth"]
    labels = pd.Series([f"Iris-{name}" for name in iris.target_names[iris.target]])
    return pd.DataFrame(iris.data, columns=names), labels


def read_example(path):
    """An ARFF file, with its classes in the declared order, by which Weka breaks ties."""
    frame = read_table(path)
    labels = frame.pop(frame.columns[-1]).cat
    return frame, Target(labels.codes.to_numpy(np.int64), labels.categories.to_numpy(object))

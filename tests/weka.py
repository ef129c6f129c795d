"""Tables on which Weka's answers are known."""

import pandas as pd
from sklearn.datasets import load_iris


def uci_iris():
    """The UCI copy of iris that Weka ships: scikit-learn's, but for two known rows."""
    iris = load_iris()
    iris.data[[34, 37]] = [4.9, 3.1, 1.5, 0.1]
    names = ["sepallength", "sepalwidth", "petallength", "petalwidth"]
    labels = pd.Series([f"Iris-{name}" for name in iris.target_names[iris.target]])
    return pd.DataFrame(iris.data, columns=names), labels

"""What classifiers inherit and share."""

from nanlearn.classify.base.classifier import Classifier, WeightedClassifier

__all__ = ["Classifier", "WeightedClassifier"]

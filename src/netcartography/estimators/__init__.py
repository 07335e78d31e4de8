"""Robust scikit-learn estimators."""

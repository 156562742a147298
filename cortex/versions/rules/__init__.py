"""The rules of the classifier, by what they look at."""

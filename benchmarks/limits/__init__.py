"""Each stated limit, tried in real processes under a cap on memory and time."""

"""Measurements of a saved classifier: how it bears damage, what it does inside, what it costs."""

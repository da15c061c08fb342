"""A whole run on simulated recordings, with nothing to download."""

"""From a folder of recordings to a saved classifier."""

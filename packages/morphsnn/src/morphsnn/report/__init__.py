"""One page that gathers what `insight` measures."""

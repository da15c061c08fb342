"""The public data sets: their layouts, the paper's splits, and fetching them."""

"""Where a change runs: a copy of its files, with what the checkout has around them."""

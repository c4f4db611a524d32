"""One module per value of `kind`, imported only when the config names it; and helpers that only kinds use."""

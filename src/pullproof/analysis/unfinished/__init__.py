"""Work that a change leaves half done, as far as reading shows it."""

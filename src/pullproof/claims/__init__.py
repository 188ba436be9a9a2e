"""Description -> statements -> claims -> settled against evidence."""

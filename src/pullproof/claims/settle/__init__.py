"""One module for each kind of claim: statement and facts in, outcomes out."""

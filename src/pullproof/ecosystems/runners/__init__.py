"""Test runners: from a command to the result of each test. Only `prove` imports these."""

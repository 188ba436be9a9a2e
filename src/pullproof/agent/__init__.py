"""An account that reviews pull requests and follows each until it can merge."""

"""Small programs that run inside the project's own interpreter, so they import nothing of ours."""

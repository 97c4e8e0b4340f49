"""One module for each kind of certificate: run the finders, and state what the checker proves."""

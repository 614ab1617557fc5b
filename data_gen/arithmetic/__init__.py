"""Numbers, answers, calculations, programs and their notations."""

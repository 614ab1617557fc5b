"""`refiner fit`: a critic of one model's own mistakes, from questions with final answers."""

restart: "Hint: {feedback}"

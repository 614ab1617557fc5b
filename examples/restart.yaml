restart: "Note: {feedback}"

"""Tables, figures, claims and the HTML page, from files alone. Nothing here imports torch."""

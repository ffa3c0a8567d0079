"""The HTML page of one evaluation, and the sections that a leaderboard's page shares with it."""
